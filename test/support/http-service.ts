import { once } from 'node:events'
import { createServer, type IncomingMessage } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text } from 'node:stream/consumers'

export interface Answer {
  status?: number
  headers?: Record<string, string>
  body?: unknown
}

/** A JSON service on a free local port. `answer` gets each request's body. */
export async function startService<Body = Record<string, never>>(
  answer: (body: Body, request: IncomingMessage) => Promise<Answer> | Answer,
) {
  const server = createServer(async (request, response) => {
    const sent = await text(request).catch(() => undefined)
    if (sent === undefined) return
    const { status = 200, headers, body = null } = await answer(JSON.parse(sent), request)
    response.writeHead(status, headers).end(JSON.stringify(body))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`,
    [Symbol.dispose]: () => server.close().closeAllConnections(),
  }
}
