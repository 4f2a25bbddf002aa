import { chown, mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Daemon } from './daemon.ts'
import { freePort } from './free-port.ts'
import { query } from './query.ts'
import { run } from './run.ts'
import { postgresBin } from './tools.ts'
import { uniqueName } from './unique-name.ts'

export interface PostgresOptions {
  /** Server settings, over the defaults: `{ max_connections: 20 }`. */
  settings?: Record<string, string | number>
  /** Starts as a streaming replica of this server. */
  replicaOf?: PostgresServer
}

/** The user that a server's programs run as. Empty for the current one. */
export interface Owner {
  uid?: number
  gid?: number
}

/** Starts a real Postgres on loopback, in a temporary folder, with the trusted superuser `postgres`. */
export async function startPostgres(options: PostgresOptions = {}): Promise<PostgresServer> {
  const [bin, owner, port] = await Promise.all([postgresBin(), unprivilegedOwner(), freePort()])
  const dir = await mkdtemp(join(tmpdir(), 'millrace-postgres-'))
  const server = new PostgresServer(bin, dir, port, owner, options)
  try {
    await chown(dir, owner.uid ?? -1, owner.gid ?? -1)
    const flags = ['--username=postgres', '--auth=trust', '--encoding=UTF8', '--locale=C', '--no-sync']
    if (options.replicaOf) {
      const copy = ['--write-recovery-conf', '--checkpoint=fast', '--no-sync', '-D', server.dataDir]
      await server.runProgram('pg_basebackup', [...copy, '-d', options.replicaOf.url])
    } else await server.runProgram('initdb', [...flags, server.dataDir])
    await server.start()
  } catch (error) {
    await server.stop()
    throw error
  }
  return server
}

/** Creates an empty database on the server at `serverUrl`, and returns its URL. */
export async function createDatabase(serverUrl: string): Promise<string> {
  const name = uniqueName()
  await query(serverUrl, `create database ${name}`)
  return new URL(name, serverUrl).href
}

/** It keeps its port and its data through restarts. */
export class PostgresServer {
  /** The URL of the database `postgres`. */
  readonly url: string
  readonly port: number
  readonly dataDir: string
  readonly owner: Owner
  readonly #bin: string
  readonly #dir: string
  readonly #options: PostgresOptions
  #daemon: Daemon | undefined

  constructor(bin: string, dir: string, port: number, owner: Owner, options: PostgresOptions) {
    this.url = `postgres://postgres@127.0.0.1:${port}/postgres`
    this.port = port
    this.dataDir = join(dir, 'data')
    this.owner = owner
    this.#bin = bin
    this.#dir = dir
    this.#options = options
  }

  get pid(): number {
    return this.#daemon!.pid
  }

  /** All that the server has logged. */
  log(): string {
    return this.#daemon!.log()
  }

  /** Creates an empty database and returns its URL. */
  createDatabase(): Promise<string> {
    return createDatabase(this.url)
  }

  /** Runs one of Postgres's own programs as the server's user. */
  runProgram(name: string, args: string[]): Promise<string> {
    return run(join(this.#bin, name), args, { ...this.owner, cwd: this.#dir })
  }

  /** Starts the server and waits until it answers a query. */
  async start(): Promise<void> {
    const settings = {
      port: this.port,
      listen_addresses: '127.0.0.1',
      unix_socket_directories: '',
      // The other kinds are left behind by `kill -9`.
      dynamic_shared_memory_type: 'mmap',
      max_connections: 200,
      timezone: 'UTC',
      ...this.#options.settings,
    }
    const flags = Object.entries(settings).map(([name, value]) => `--${name}=${value}`)
    this.#daemon = new Daemon(join(this.#bin, 'postgres'), ['-D', this.dataDir, ...flags], {
      ...this.owner,
      cwd: this.#dir,
      scratchDir: this.#dir,
      logFile: join(this.#dir, 'server.log'),
    })
    await this.#daemon.until(() => query(this.url, 'select'))
  }

  /** A fast shutdown that keeps the data. */
  async shutDown(): Promise<void> {
    await this.#daemon?.stop('SIGINT')
  }

  /** `kill -9` of all its processes. The next start recovers from the write-ahead log. */
  async kill(): Promise<void> {
    await this.#daemon?.kill()
  }

  /** Shuts the server down if it is running, and starts it again. */
  async restart(): Promise<void> {
    await this.shutDown()
    await this.start()
  }

  /** Ends the server and deletes its data. */
  async stop(): Promise<void> {
    await this.#daemon?.stop('SIGQUIT')
    await rm(this.#dir, { recursive: true, force: true })
  }
}

/** Postgres and PgBouncer refuse to run as root. */
export async function unprivilegedOwner(): Promise<Owner> {
  if (process.getuid?.() !== 0) return {}
  const user = await run('id', ['-nu', 'postgres']).catch(() => 'nobody')
  const id = async (flag: string): Promise<number> => Number(await run('id', [flag, user.trim()]))
  return { uid: await id('-u'), gid: await id('-g') }
}
