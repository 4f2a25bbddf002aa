import { once } from 'node:events'
import { type AddressInfo, connect, createServer, type Server } from 'node:net'
import { type HeldCommit, ProxyLink } from './proxy-link.ts'

export interface TrapOptions {
  /** Only a transaction with a statement that matches is caught. The default is any transaction. */
  matching?: RegExp
}

interface Trap extends TrapOptions {
  spring(link: ProxyLink): void
}

/** Starts a loopback proxy in front of the database at `url`. It reads the protocol, so it takes no TLS. */
export async function startPostgresProxy(url: string): Promise<PostgresProxy> {
  const server = createServer({ noDelay: true }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  return new PostgresProxy(server, new URL(url))
}

/** Passes everything through until a test asks for a fault. Each trap catches one COMMIT. */
export class PostgresProxy {
  /** The database's URL through the proxy. */
  readonly url: string
  readonly #server: Server
  readonly #links = new Set<ProxyLink>()
  readonly #traps = new Set<Trap>()
  #refusing = false

  constructor(server: Server, target: URL) {
    const url = new URL(target)
    url.port = String((server.address() as AddressInfo).port)
    this.url = url.href
    this.#server = server
    server.on('connection', (client) => {
      if (this.#refusing) return void client.destroy()
      const upstream = connect({ host: target.hostname, port: Number(target.port), noDelay: true })
      const link: ProxyLink = new ProxyLink(client, upstream, (statements) =>
        this.#onCommit(link, statements),
      )
      this.#links.add(link)
      client.on('close', () => this.#links.delete(link))
    })
  }

  /** Keeps the next COMMIT from the server, and resolves when it has one. */
  holdNextCommit(options: TrapOptions = {}): Promise<HeldCommit> {
    return new Promise((resolve) => {
      this.#traps.add({ ...options, spring: (link) => resolve(link.hold()) })
    })
  }

  /** Lets the next COMMIT take effect, then cuts its link in place of the reply. Resolves after the cut. */
  dropNextCommitReply(options: TrapOptions = {}): Promise<void> {
    return new Promise((resolve) => {
      this.#traps.add({ ...options, spring: (link) => resolve(link.dropReply()) })
    })
  }

  /** Cuts every open link. New ones are still accepted. */
  cutAll(): void {
    for (const link of this.#links) link.cut()
  }

  /** Cuts every link, and every new one until `accept`. */
  refuse(): void {
    this.#refusing = true
    this.cutAll()
  }

  accept(): void {
    this.#refusing = false
  }

  async stop(): Promise<void> {
    this.refuse()
    await once(this.#server.close(), 'close')
  }

  #onCommit(link: ProxyLink, statements: string[]): void {
    const trap = this.#traps
      .values()
      .find(({ matching = /^/ }) => statements.some((sql) => matching.test(sql)))
    if (!trap) return
    this.#traps.delete(trap)
    trap.spring(link)
  }
}
