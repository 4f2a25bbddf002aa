import type { Inbox, ReadRequest, Subscription } from '../../engine/ports/log.ts'
import type { Logger } from '../../engine/ports/logger.ts'
import { Halt, type MillraceError, Unreachable } from '../../error.ts'
import { backoffMs } from '../../pressure/backoff.ts'
import { type Cluster, leaderless } from '../cluster.ts'
import { errorName, refusal } from '../error-code.ts'
import type { Layout } from '../metadata.ts'
import { Outages, QUIET_FAILURES } from '../outages.ts'
import type { KafkaSettings } from '../settings.ts'
import { Fetcher, type FetcherOwner, type Served } from './fetcher.ts'
import { outOfRange, topicChanged } from './halts.ts'
import { Lanes } from './lanes.ts'
import { PartitionReader } from './reader.ts'

/** Finds each reader its partition's leader, at the start and after any failure, or else halts it. */
export class Router implements FetcherOwner {
  readonly outages: Outages
  private readonly settings: KafkaSettings
  private readonly cluster: Cluster
  /** By address. */
  private readonly lanes = new Map<string, Lanes>()
  /** Every open reader, and its fetcher if it has one. */
  private readonly readers = new Map<PartitionReader, Fetcher | undefined>()
  /** The readers for the next round, each with the error code that sent it here. */
  private readonly waiting = new Map<PartitionReader, number | undefined>()
  /** By topic, the readers whose trouble is logged. */
  private readonly troubled = new Map<string, Set<PartitionReader>>()
  private round: { at: number; timer: NodeJS.Timeout } | undefined

  constructor(settings: KafkaSettings, cluster: Cluster, logger: Logger) {
    this.settings = settings
    this.cluster = cluster
    this.outages = new Outages(logger)
  }

  open(request: ReadRequest, inbox: Inbox): Subscription {
    const reader = new PartitionReader(request, inbox, () => this.forget(reader))
    this.readers.set(reader, undefined)
    this.waiting.set(reader, undefined)
    this.schedule(0)
    return { wake: () => this.readers.get(reader)?.wake(reader), close: () => reader.close() }
  }

  reroute(reader: PartitionReader, errorCode?: number): void {
    if (errorCode === undefined || errorName(errorCode) === 'OFFSET_OUT_OF_RANGE')
      this.retry(reader, errorCode)
    else this.retryAfter(reader, refusal(errorCode, `the topic "${reader.request.topic.name}"`))
  }

  served(reader: PartitionReader, served: Served): void {
    const { name } = reader.request.topic
    const troubled = this.troubled.get(name)
    if (troubled?.delete(reader) && troubled.size === 0) this.outages.clear(`The topic "${name}"`)
    // There is none if what was served has halted it.
    const last = this.readers.get(reader)
    if (last) this.assign(reader, this.lanesOf(last.address).next(reader, last, served))
  }

  close(): void {
    for (const reader of this.readers.keys()) reader.close()
    clearTimeout(this.round?.timer)
    this.round = undefined
    for (const lanes of this.lanes.values()) lanes.close()
  }

  private forget(reader: PartitionReader): void {
    this.readers.get(reader)?.remove(reader)
    this.readers.delete(reader)
    this.waiting.delete(reader)
    this.troubled.get(reader.request.topic.name)?.delete(reader)
  }

  private retry(reader: PartitionReader, errorCode?: number): void {
    if (reader.closed) return
    this.readers.set(reader, undefined)
    this.waiting.set(reader, errorCode)
    this.schedule(backoffMs(reader.failures++, Math.random()))
  }

  private retryAfter(reader: PartitionReader, error: unknown): void {
    if (!reader.closed && (reader.failures >= QUIET_FAILURES || !(error instanceof Unreachable))) {
      const { name } = reader.request.topic
      this.troubled.set(name, (this.troubled.get(name) ?? new Set()).add(reader))
      this.outages.report(`The topic "${name}"`, error)
    }
    this.retry(reader)
  }

  private schedule(delayMs: number): void {
    const at = performance.now() + delayMs
    if (this.round && this.round.at <= at) return
    clearTimeout(this.round?.timer)
    this.round = { at, timer: setTimeout(() => this.route(), delayMs) }
  }

  /** One request for metadata serves all who wait. */
  private async route(): Promise<void> {
    this.round = undefined
    const waiting = [...this.waiting]
    this.waiting.clear()
    if (waiting.length === 0) return
    const names = new Set(waiting.map(([reader]) => reader.request.topic.name))
    // The cluster has logged why, broker by broker.
    const metadata = await this.cluster.metadata([...names], this.outages).catch(() => undefined)
    for (const [reader, errorCode] of waiting) {
      if (!metadata) this.retry(reader, errorCode)
      else if (!reader.closed) this.place(reader, metadata.topics.get(reader.request.topic.name)!, errorCode)
    }
  }

  private place(
    reader: PartitionReader,
    layout: Layout | MillraceError,
    errorCode: number | undefined,
  ): void {
    if (layout instanceof Error) {
      this.retryAfter(reader, layout)
      return
    }
    const { request } = reader
    const halt = topicChanged(request, layout.topic)
    const leader = layout.leaders.get(request.partition)
    if (halt) reader.halt(halt)
    else if (!leader) this.retryAfter(reader, leaderless(request.topic.name, request.partition))
    else if (errorCode !== undefined) void this.checkRange(reader, layout, errorCode)
    else {
      reader.leaderEpoch = leader.epoch
      this.assign(reader, this.lanesOf(leader.address).freeFor(reader))
    }
  }

  /** The error does not say what the range is, and a new leader may give it for an offset that is in range. */
  private async checkRange(reader: PartitionReader, layout: Layout, errorCode: number): Promise<void> {
    const { request } = reader
    const outcome = await this.cluster.bounds(layout, [request.partition]).then(
      ([bounds]) => outOfRange(request, reader.offset, bounds!),
      (error: unknown) => error,
    )
    if (outcome instanceof Halt) reader.halt(outcome)
    else this.retryAfter(reader, outcome ?? refusal(errorCode, `the topic "${request.topic.name}"`))
  }

  private assign(reader: PartitionReader, fetcher: Fetcher): void {
    const last = this.readers.get(reader)
    if (fetcher === last) return
    last?.remove(reader)
    this.readers.set(reader, fetcher)
    fetcher.add(reader)
  }

  private lanesOf(address: string): Lanes {
    const lanes = this.lanes.get(address) ?? new Lanes(() => new Fetcher(this.settings, address, this))
    this.lanes.set(address, lanes)
    return lanes
  }
}
