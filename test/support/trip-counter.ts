import { once } from 'node:events'
import { type AddressInfo, connect, createServer } from 'node:net'
import { setImmediate } from 'node:timers/promises'
import { onTestFinished } from 'vitest'

/** A client in this process that sends nothing for so many turns of the event loop is waiting for an answer. */
const QUIET_TURNS = 100

/**
 * A proxy that counts round trips with no clock. It holds the server's answers until the client has fallen
 * quiet, so whatever the client sends after an answer has had to wait for it.
 */
export async function startTripCounter(url: string): Promise<{ url: string; trips: number }> {
  const { hostname, port } = new URL(url)
  const server = createServer({ noDelay: true }, async (client) => {
    const upstream = connect({ host: hostname, port: Number(port), noDelay: true })
    let [isAnswered, quietTurns] = [true, 0]
    client.on('error', () => {}).on('close', () => upstream.destroy())
    client.on('data', (chunk) => {
      if (isAnswered) counter.trips++
      ;[isAnswered, quietTurns] = [false, 0]
      upstream.write(chunk)
    })
    try {
      for await (const answer of upstream) {
        while (quietTurns++ < QUIET_TURNS) await setImmediate()
        isAnswered = true
        client.write(answer)
      }
    } catch {
      // The client has gone.
    }
    client.end()
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void server.close())
  const own = Object.assign(new URL(url), { port: (server.address() as AddressInfo).port })
  const counter = { url: own.href, trips: 0 }
  return counter
}
