import { hash, timingSafeEqual } from 'node:crypto'
import type { IncomingHttpHeaders } from 'node:http'
import { readSecret } from '../secret.ts'
import { type Reply, textReply } from './reply.ts'
import { type AdminSettings, isLoopback } from './settings.ts'

/** The refusal of a request, if there is one. `isOpen` is for probes and metrics, which hold no data. */
export async function refusalOf(
  { host, token }: Pick<AdminSettings, 'host' | 'token'>,
  headers: IncomingHttpHeaders,
  isOpen: boolean,
): Promise<Reply | undefined> {
  const isLocal = isLoopback(host)
  // Else any web page could read this server, under a name of its own that it points at loopback.
  if (isLocal && !isLoopback(URL.parse(`http://${headers.host}`)?.hostname ?? ''))
    return textReply(403, 'This server answers only to localhost. Use that name, or set --host.')
  if (isOpen || (isLocal && token === undefined)) return undefined
  if (token === undefined)
    return textReply(
      403,
      'Beyond loopback, only probes and metrics are served unless MILLRACE_HTTP_TOKEN is set.',
    )
  const given = givenToken(headers.authorization)
  if (given !== '' && timingSafeEqual(digest(given), digest(await readSecret(token)))) return undefined
  const reply = textReply(401, 'Give the token as a bearer token, or as the password of any user.')
  return { ...reply, headers: { 'www-authenticate': 'Basic realm="Millrace", charset="UTF-8"' } }
}

function givenToken(authorization = ''): string {
  const [, scheme, credentials = ''] = /^(bearer|basic) +(.*)$/i.exec(authorization) ?? []
  if (scheme?.toLowerCase() !== 'basic') return credentials
  return Buffer.from(credentials, 'base64')
    .toString()
    .replace(/^[^:]*:?/, '')
}

function digest(text: string): Buffer {
  return hash('sha256', text, 'buffer')
}
