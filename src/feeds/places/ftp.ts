import { posix } from 'node:path'
import { PassThrough } from 'node:stream'
import { Client, FTPError } from 'basic-ftp'
import { type Entry, type Folder, type Login, remoteEntry } from './place.ts'

const IMPLICIT_TLS_PORT = 990
const UNAVAILABLE = 550

/** A folder on an FTP or FTPS server. */
export class FtpFolder implements Folder {
  readonly #client: Client
  /** Whether listings have exact times. Otherwise each file is asked about. */
  readonly #hasMlst: boolean

  private constructor(client: Client, hasMlst: boolean) {
    this.#client = client
    this.#hasMlst = hasMlst
  }

  static async open(login: Login, isSecure: boolean): Promise<FtpFolder> {
    const { host, port = 21, user, password, path, ca } = login
    const client = new Client(login.timeoutMs)
    try {
      await client.access({
        host,
        port,
        user: user || 'anonymous',
        password: password ?? 'anonymous',
        secure: isSecure && port === IMPLICIT_TLS_PORT ? 'implicit' : isSecure,
        secureOptions: { host, ca },
      })
      // The client goes on if the server refuses this, and would then send files in the clear.
      if (isSecure) await client.send('PROT P')
      // As in every FTP URL, the path starts where the login does.
      if (path.length > 1) await client.cd(path.slice(1))
      return new FtpFolder(client, (await client.features()).has('MLST'))
    } catch (error) {
      client.close()
      throw error
    }
  }

  async list(isWanted: (name: string) => boolean): Promise<Entry[]> {
    const entries: Entry[] = []
    for (const { name, size, modifiedAt, isFile } of await this.#client.list()) {
      if (!isFile || !isWanted(name)) continue
      const entry = modifiedAt ? remoteEntry(name, size, modifiedAt.getTime()) : await this.stat(name)
      if (entry) entries.push(entry)
    }
    return entries
  }

  async stat(name: string): Promise<Entry | undefined> {
    const client = this.#client
    try {
      if (this.#hasMlst) {
        const facts = (await client.send(`MLST ${here(name)}`)).message.split('\n')[1] ?? ''
        const [file] = client.parseList(facts.trim())
        if (file?.modifiedAt) return remoteEntry(name, file.size, file.modifiedAt.getTime())
      }
      return remoteEntry(name, await client.size(here(name)), (await client.lastMod(here(name))).getTime())
    } catch (error) {
      if (!(error instanceof FTPError && error.code === UNAVAILABLE)) throw error
      // The same code stands for a file that may not be read.
      if ((await client.list()).some((file) => file.name === name)) throw error
      return undefined
    }
  }

  async *read(name: string): AsyncIterable<Buffer> {
    const chunks = new PassThrough()
    const transfer = this.#client.downloadTo(chunks, here(name))
    transfer.catch((error) => chunks.destroy(error))
    // The client stops listening for errors before the stream is done with.
    chunks.on('error', () => {})
    yield* chunks
    // A transfer that breaks ends like any other, and only the reply says which it was.
    await transfer
  }

  async remove(name: string): Promise<void> {
    await this.#client.remove(here(name))
  }

  async move(name: string, to: { folder: string; name: string }): Promise<void> {
    await this.#client.sendIgnoringError(`MKD ${to.folder}`)
    await this.#client.rename(here(name), posix.join(to.folder, to.name))
  }

  close(): void {
    this.#client.close()
  }
}

/** So that no server takes a name for a flag or a home folder. */
function here(name: string): string {
  return `./${name}`
}
