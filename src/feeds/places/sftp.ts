import { posix } from 'node:path'
import type { Client, FileEntryWithStats, SFTPWrapper, Stats } from 'ssh2'
import { type Entry, type Folder, type Login, remoteEntry } from './place.ts'
import { connect } from './ssh.ts'

const NO_SUCH_FILE = 2
/** Every server takes reads of this size. Several go at once, or a distant one would give 32 KiB per round trip. */
const READ_SIZE = 32 * 1024
const READS_AT_ONCE = 16

type Done<T> = (error?: Error | null, result?: T) => void

/** A folder on an SFTP server. */
export class SftpFolder implements Folder {
  readonly #client: Client
  readonly #path: string
  readonly #timeoutMs: number
  readonly #calls = new Set<Done<never>>()
  #sftp!: SFTPWrapper
  #end: Error | undefined

  private constructor(client: Client, { path, timeoutMs }: Login) {
    this.#client = client
    // As in curl, `/~/` is where the login starts.
    this.#path = path.replace(/^\/~(?=\/|$)|^$/, '.')
    this.#timeoutMs = timeoutMs
    client.on('error', (error) => this.#fail(error))
    client.on('close', () => this.#fail(new Error('the server closed the connection')))
  }

  static async open(login: Login): Promise<SftpFolder> {
    const folder = new SftpFolder(await connect(login), login)
    try {
      folder.#sftp = await folder.#call((done) => folder.#client.sftp(done))
      folder.#sftp.on('error', (error: Error) => folder.#fail(error))
      return folder
    } catch (error) {
      folder.close()
      throw error
    }
  }

  async list(isWanted: (name: string) => boolean): Promise<Entry[]> {
    const files = await this.#call<FileEntryWithStats[]>((done) => this.#sftp.readdir(this.#path, done))
    return files.flatMap(({ filename, attrs }) => (isWanted(filename) && entryOf(filename, attrs)) || [])
  }

  async stat(name: string): Promise<Entry | undefined> {
    try {
      return entryOf(name, await this.#call<Stats>((done) => this.#sftp.lstat(this.#at(name), done)))
    } catch (error) {
      if ((error as { code?: unknown }).code === NO_SUCH_FILE) return undefined
      throw error
    }
  }

  async *read(name: string): AsyncIterable<Buffer> {
    const file = await this.#call<Buffer>((done) => this.#sftp.open(this.#at(name), 'r', done))
    const readAt = async (position: number): Promise<Buffer> => {
      const bytes = Buffer.allocUnsafe(READ_SIZE)
      const size = await this.#call<number>((done) =>
        this.#sftp.read(file, bytes, 0, READ_SIZE, position, done),
      )
      return bytes.subarray(0, size)
    }
    for (let position = 0, isAtEnd = false; !isAtEnd; ) {
      const reads = Array.from({ length: READS_AT_ONCE }, (_, i) => readAt(position + i * READ_SIZE))
      for (const chunk of await Promise.all(reads)) {
        isAtEnd = chunk.length === 0
        position += chunk.length
        yield chunk
        // After a short read, the later ones are in the wrong place.
        if (chunk.length < READ_SIZE) break
      }
    }
    await this.#call((done) => this.#sftp.close(file, done))
  }

  remove(name: string): Promise<void> {
    return this.#call((done) => this.#sftp.unlink(this.#at(name), done))
  }

  async move(name: string, to: { folder: string; name: string }): Promise<void> {
    const folder = posix.isAbsolute(to.folder) ? to.folder : this.#at(to.folder)
    // It fails if the folder is there, and the rename fails if it is not.
    await this.#call((done) => this.#sftp.mkdir(folder, () => done()))
    await this.#call((done) => this.#sftp.rename(this.#at(name), posix.join(folder, to.name), done))
  }

  close(): void {
    this.#fail(new Error('the connection is closed'))
  }

  #at(name: string): string {
    return `${this.#path.replace(/\/$/, '')}/${name}`
  }

  /** The client has no time limit for a request, and never answers one that is made after the connection has ended. */
  #call<T = void>(send: (done: Done<T>) => void): Promise<T> {
    return new Promise((resolve, reject) => {
      if (this.#end) return reject(this.#end)
      const timer = setTimeout(() => this.#fail(new Error('the server does not answer')), this.#timeoutMs)
      const done: Done<T> = (error, result) => {
        clearTimeout(timer)
        this.#calls.delete(done)
        if (error) reject(error)
        else resolve(result as T)
      }
      this.#calls.add(done)
      send(done)
    })
  }

  #fail(error: Error): void {
    this.#end ??= error
    for (const done of this.#calls) done(this.#end)
    this.#client.destroy()
  }
}

function entryOf(name: string, stats: Stats): Entry | undefined {
  return stats.isFile() ? remoteEntry(name, stats.size, stats.mtime * 1000) : undefined
}
