import type { Credential, PlaceOptions } from '../../dsl/feeds/place-options.ts'
import { readSecret } from '../../secret.ts'
import type { Folder, Login } from './place.ts'

/** The URL in `from`, unless that is a local path. */
export function urlOf(from: string): URL | undefined {
  return from.includes('://') ? new URL(from) : undefined
}

/** Connects. A client library is loaded only once a feed needs it. `secrets` gains each one that is used. */
export async function openFolder(
  place: PlaceOptions,
  timeoutMs: number,
  secrets: Set<string>,
): Promise<Folder> {
  const url = urlOf(place.from)
  if (url === undefined) return new (await import('./local.ts')).LocalFolder(place.from)
  const login: Login = {
    host: url.hostname.replace(/^\[(.*)\]$/, '$1'),
    port: url.port === '' ? undefined : Number(url.port),
    user: decodeURIComponent(url.username),
    path: decodeURIComponent(url.pathname),
    password: (await read(place.password)) ?? (decodeURIComponent(url.password) || undefined),
    privateKey: await read(place.privateKey),
    ca: await read(place.ca),
    hostKeys: [place.hostKey ?? []].flat(),
    timeoutMs,
  }
  for (const secret of [login.password, login.privateKey]) if (secret) secrets.add(secret)
  if (url.protocol === 'sftp:') return (await import('./sftp.ts')).SftpFolder.open(login)
  return (await import('./ftp.ts')).FtpFolder.open(login, url.protocol === 'ftps:')
}

async function read(credential: Credential | undefined): Promise<string | undefined> {
  return typeof credential === 'object' ? readSecret(credential) : credential
}
