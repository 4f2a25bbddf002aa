import { mkdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import type { PlaceOptions } from '../../src/dsl/feeds/place-options.ts'
import { createCertificate } from './certificate.ts'
import { Daemon } from './daemon.ts'
import { freePort } from './free-port.ts'
import { freshFolder } from './millrace.ts'
import { pythonWith } from './tools.ts'

const PACKAGES = ['pyftpdlib==2.2.0', 'pyopenssl==26.5.1', 'asyncssh==2.26.0']
export const PASSWORD = 'hunter/2 s3cret'

/** `ftp-list` is a server that has no MLSD, as vsftpd and IIS have none. */
export type ServerKind = 'ftp' | 'ftp-list' | 'ftps' | 'sftp'

export interface FileServer {
  /** The served folder, on this machine. */
  folder: string
  /** Holds its log, keys and certificate. */
  home: string
  place: PlaceOptions
  daemon: Daemon
}

/** A real server for one folder, which sends at most `rate` bytes a second. Kill its daemon afterwards. */
export async function startFileServer(kind: ServerKind, rate = 0): Promise<FileServer> {
  const [python, port] = await Promise.all([pythonWith(PACKAGES), freePort()])
  const home = freshFolder()
  const root = join(home, 'root')
  const folder = join(root, 'drop box')
  mkdirSync(folder, { recursive: true })
  const scheme = kind.replace('-list', '')
  const place: PlaceOptions = { from: `${scheme}://feed@127.0.0.1:${port}/drop%20box`, password: PASSWORD }
  const rest = kind === 'sftp' ? [home] : [kind === 'ftp-list' ? 'list' : 'mlsd']
  if (kind === 'ftps') {
    const { certFile, keyFile } = await createCertificate(home, 'server')
    rest.push(certFile, keyFile)
    place.ca = { file: certFile }
  }
  const program = join(import.meta.dirname, `file-servers/${kind === 'sftp' ? 'sftp' : 'ftp'}.py`)
  const args = [program, root, String(port), PASSWORD, String(rate), ...rest]
  const daemon = new Daemon(python, args, { logFile: join(home, 'server.log') })
  await daemon.until(() => /starting .* server/.test(daemon.log()))
  if (kind === 'sftp') place.hostKey = readFileSync(join(home, 'ed25519.fingerprint'), 'utf8')
  return { folder, home, place, daemon }
}
