import { once } from 'node:events'
import { createServer, type IncomingMessage } from 'node:http'
import type { Topology } from '../dsl/graph.ts'
import type { Logger } from '../engine/ports/logger.ts'
import { MillraceError, messageOf } from '../error.ts'
import { describeTopology } from '../plan/describe.ts'
import { readSecret } from '../secret.ts'
import { assetAt } from './assets.ts'
import { Dashboard } from './dashboard.ts'
import { refusalOf } from './guard.ts'
import type { Machine } from './machine.ts'
import { scrape } from './metrics/scrape.ts'
import { jsonReply, type Reply, textReply } from './reply.ts'
import { type AdminSettings, isLoopback } from './settings.ts'
import { answerQuery } from './state-route.ts'

const HEADERS = {
  'cache-control': 'no-store',
  'x-content-type-options': 'nosniff',
  'content-security-policy':
    "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
}

type Route = (url: URL) => Promise<Reply>

/** Serves probes, metrics, state and the dashboard for the workers of one machine. Gives the function that ends it. */
export async function serve(
  topology: Topology,
  machine: Machine,
  settings: AdminSettings,
  logger: Logger,
): Promise<() => void> {
  const { host, port, token } = settings
  if (token && (await readSecret(token)) === '')
    throw new MillraceError(
      'SETTING_INVALID',
      'the file in MILLRACE_HTTP_TOKEN_FILE is empty. Put a token in it',
    )
  const dashboard = new Dashboard(describeTopology(topology), machine)
  const open = new Map<string, Route>([
    ['/healthz', async () => textReply(200, 'ok')],
    [
      '/readyz',
      async () => ((await machine.isReady()) ? textReply(200, 'ready') : textReply(503, 'not ready')),
    ],
    ['/metrics', () => scrape(topology.id, machine)],
  ])
  const guarded = new Map<string, Route>([
    ['/api/view', async () => jsonReply(200, JSON.stringify(await dashboard.view()))],
    ['/api/state', ({ searchParams }) => answerQuery(searchParams, machine, settings)],
  ])
  const answer = async ({ url: target, method, headers }: IncomingMessage): Promise<Reply> => {
    const url = URL.parse(target!, 'http://localhost')
    if (url === null) return textReply(400, 'That is no path.')
    const refusal = await refusalOf(settings, headers, open.has(url.pathname))
    if (refusal) return refusal
    if (method !== 'GET' && method !== 'HEAD')
      return { ...textReply(405, 'Nothing can be changed here.'), headers: { allow: 'GET, HEAD' } }
    const route = open.get(url.pathname) ?? guarded.get(url.pathname)
    return (await (route ? route(url) : assetAt(url.pathname))) ?? textReply(404, 'Nothing is at that path.')
  }
  const server = createServer(async (request, response) => {
    const { status, type, body, headers } = await answer(request).catch((error): Reply => {
      logger.warn({}, `an HTTP request has failed: ${messageOf(error)}`)
      return textReply(500, "The request has failed. The worker's log has the cause.")
    })
    response.writeHead(status, { ...HEADERS, ...headers, 'content-type': type }).end(body)
  })
  await once(server.listen(port, host), 'listening').catch((error) => {
    const message = `cannot listen on ${host}, port ${port}: ${messageOf(error)}. Choose another --port or --host`
    throw new MillraceError('PORT_UNAVAILABLE', message)
  })
  const hasDashboard = isLoopback(host) || token !== undefined
  if (hasDashboard) dashboard.start()
  logger.info({ url: settings.address }, `serving ${hasDashboard ? 'the dashboard, ' : ''}probes and metrics`)
  return () => {
    dashboard.stop()
    server.close().closeAllConnections()
  }
}
