import {
  type API,
  apiVersionsV1,
  Connection,
  parseBroker,
  protocolAPIsById,
  ResponseError,
} from '@platformatic/kafka'
import { MillraceError, Unreachable } from '../error.ts'
import { connectionFailure } from './connection-failure.ts'
import { securityOptions } from './connection-options.ts'
import type { KafkaSettings } from './settings.ts'

/** The versions of one request that take the same arguments, newest first. */
export type Versions<Arguments extends unknown[], Response> = API<Arguments, Response>[]

interface Link {
  connection: Connection
  offered: Map<number, { minVersion: number; maxVersion: number }>
  /** Requests fail with a bare "closed". The reason, such as a TLS alert, comes earlier as an event. */
  error?: Error
}

/** One connection to one broker, opened when it is needed and again after it breaks. */
export class Broker {
  readonly address: string
  private readonly settings: KafkaSettings
  private readonly requestTimeoutMs: number
  private link: Link | undefined
  private opening: Promise<Link> | undefined
  private closed = false

  constructor(settings: KafkaSettings, address: string, requestTimeoutMs: number) {
    this.settings = settings
    this.address = address
    this.requestTimeoutMs = requestTimeoutMs
  }

  /** What has arrived on the present connection. */
  get bytesRead(): number {
    return this.link?.connection.socket?.bytesRead ?? 0
  }

  /**
   * Sends the newest version that the broker takes. The broker serves calls one at a time, in their order.
   * Kafka's error codes are left in the response, since one may concern a single partition.
   */
  async call<Arguments extends unknown[], Response>(
    versions: Versions<Arguments, Response>,
    ...args: NoInfer<Arguments>
  ): Promise<Response> {
    this.opening ??= this.open()
    const link = await this.opening
    try {
      return await this.choose(versions, link).async(link.connection, ...args)
    } catch (error) {
      if (error instanceof ResponseError) return error.response as Response
      throw this.fail(link, error)
    }
  }

  /** Fails the calls in flight. The next call connects again. */
  disconnect(): void {
    if (!this.link) return
    const { connection } = this.link
    this.link = undefined
    this.opening = undefined
    connection.close(() => {})
    connection.socket?.destroy()
  }

  close(): void {
    this.closed = true
    this.disconnect()
  }

  private async open(): Promise<Link> {
    const security = await securityOptions(this.settings).catch((error: unknown) => {
      this.opening = undefined
      throw error
    })
    if (this.closed)
      throw new Unreachable('KAFKA_UNREACHABLE', `The connection to ${this.address} was closed.`)
    const connection = new Connection(this.settings.clientId, {
      ...security,
      requestTimeout: this.requestTimeoutMs,
      keepAlive: { initialDelay: 30_000 },
    })
    const link: Link = { connection, offered: new Map() }
    this.link = link
    connection.on('error', (error) => {
      link.error ??= error
    })
    connection.on('close', () => {
      if (this.link === link) this.disconnect()
    })
    try {
      await connect(connection, this.address)
      const { apiKeys } = await apiVersionsV1.api.async(connection, '', '')
      for (const range of apiKeys) link.offered.set(range.apiKey, range)
      return link
    } catch (error) {
      throw this.fail(link, error)
    }
  }

  private choose<A extends unknown[], R>(versions: Versions<A, R>, link: Link): API<A, R> {
    const { key } = versions[0]!
    const range = link.offered.get(key)
    const api =
      range && versions.find(({ version }) => version >= range.minVersion && version <= range.maxVersion)
    if (api) return api
    throw new MillraceError(
      'KAFKA_VERSION',
      `Kafka at ${this.address} takes no ${protocolAPIsById[key]} request of version ` +
        `${versions.at(-1)!.version} to ${versions[0]!.version}. Millrace needs Kafka 3.1 or later.`,
    )
  }

  private fail(link: Link, error: unknown): MillraceError {
    const failure = connectionFailure(link.error ?? error, this.address, this.settings, link.connection)
    if (this.link === link) this.disconnect()
    return failure
  }
}

function connect(connection: Connection, address: string): Promise<void> {
  const { host, port } = parseBroker(address)
  return new Promise((resolve, reject) => {
    try {
      connection.connect(host, port, (error) => (error ? reject(error) : resolve()))
    } catch (error) {
      // Only this event makes the client stop its timer and call back.
      connection.emit('error', error as Error)
    }
  })
}

/** The address of a broker that Kafka names, as `host:port`. */
export function addressOf({ host, port }: { host: string; port: number }): string {
  return host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`
}
