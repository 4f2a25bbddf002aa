import { createHash } from 'node:crypto'
import ssh2, { type Client, type ServerHostKeyAlgorithm } from 'ssh2'
import { MillraceError } from '../../error.ts'
import type { Login } from './place.ts'

/** A server has a key of each of several kinds, shows one in each handshake, and a user may know any one. */
const KEY_KINDS: ServerHostKeyAlgorithm[][] = [
  ['ssh-ed25519'],
  ['ecdsa-sha2-nistp256', 'ecdsa-sha2-nistp384', 'ecdsa-sha2-nistp521'],
  ['rsa-sha2-512', 'rsa-sha2-256', 'ssh-rsa'],
]

/** Logs in. Nothing secret is sent before the server has proved that it has one of the login's host keys. */
export async function connect(login: Login): Promise<Client> {
  const known = login.hostKeys.map(statedFingerprint)
  const shown: string[] = []
  for (let kind = 0; kind < KEY_KINDS.length; kind++) {
    let isUnknown = false
    let isKnown = false
    try {
      return await attempt(login, KEY_KINDS.slice(kind).flat(), (key) => {
        isKnown = known.includes(fingerprint(key))
        isUnknown = !isKnown
        if (isUnknown) shown.push(fingerprint(key))
        return isKnown
      })
    } catch (error) {
      if (isKnown || shown.length === 0) throw error
      if (!isUnknown) break
    }
  }
  const cause =
    known.length === 0 ? 'no hostKey is given' : "the server's key is not the hostKey that is given"
  throw new MillraceError(
    'HOST_KEY_UNKNOWN',
    `${cause}. It shows ${[...new Set(shown)].join(' and ')}. Check one with the server's owner, and set it as hostKey`,
  )
}

function attempt(
  login: Login,
  kinds: ServerHostKeyAlgorithm[],
  verify: (key: Buffer) => boolean,
): Promise<Client> {
  const { host, port = 22, user, password, privateKey, timeoutMs } = login
  return new Promise((resolve, reject) => {
    const client = new ssh2.Client()
    const fail = (error: Error): void => {
      reject(error)
      client.destroy()
    }
    client.on('ready', () => resolve(client.setNoDelay(true)))
    client.on('error', fail)
    client.on('close', () => reject(new Error('the server closed the connection')))
    // Many servers ask for the password in this way only.
    client.on('keyboard-interactive', (_name, _text, _language, prompts, answer) =>
      answer(prompts.map(() => password!)),
    )
    client.connect({
      host,
      port,
      username: user,
      ...(privateKey
        ? { privateKey, passphrase: password }
        : { password, tryKeyboard: password !== undefined }),
      hostVerifier: verify,
      algorithms: { serverHostKey: kinds },
      readyTimeout: timeoutMs,
    } as ssh2.ConnectConfig)
  })
}

/** As `ssh-keygen -l` prints it. */
function fingerprint(key: Buffer): string {
  return `SHA256:${createHash('sha256').update(key).digest('base64').replace(/=+$/, '')}`
}

/** Takes a fingerprint, or a line of a `.pub` or `known_hosts` file. */
function statedFingerprint(text: string): string {
  const key = /(?:^|\s)(AAAA[\w+/=]+)/.exec(text)?.[1]
  return /SHA256:[\w+/]+/.exec(text)?.[0] ?? (key ? fingerprint(Buffer.from(key, 'base64')) : '')
}
