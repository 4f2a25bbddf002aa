import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises'
import { Broker } from '../broker.ts'
import type { Outages } from '../outages.ts'
import type { KafkaSettings } from '../settings.ts'
import { FETCH, type FetchResponse } from './api.ts'
import { outgrown } from './growth-check.ts'
import { type PartitionReader, partitionKey } from './reader.ts'
import { FetchSession } from './session.ts'

const REQUEST_TIMEOUT_MS = 30_000
const SHORTEST_POLL_MS = 10
const LONGEST_POLL_MS = 1000
/** How long a partition that is opened or woken waits for a poll to end, before the poll is dropped. */
const PATIENCE_MS = 50
/** Caught up, fetches are at least this far apart, so that a trickle does not cost a request per record. */
const LIVE_INTERVAL_MS = 1

/** What one response held for a reader. */
export interface Served {
  bytes: number
  records: number
}

/** Who gave a fetcher its readers. */
export interface FetcherOwner {
  outages: Outages
  /** Takes back a reader that the broker did not serve, with Kafka's error code if there was one. */
  reroute(reader: PartitionReader, errorCode?: number): void
  /** It may give the reader to another fetcher, since no request names it now. */
  served(reader: PartitionReader, served: Served): void
}

interface Poll {
  endsAt: number
  bytesBefore: number
  hurried: boolean
  dropped: boolean
}

/** Keeps one fetch in flight to one broker, on its own connection, for the readers that have room. */
export class Fetcher {
  /** When a request last got no response. */
  failedAt: number = -Infinity
  private readonly broker: Broker
  private readonly owner: FetcherOwner
  private readonly session = new FetchSession()
  /** In the order of fetching. A reader that got records goes to the back, so none starves. */
  private readonly readers = new Map<string, PartitionReader>()
  private readonly closing = new AbortController()
  private running = false
  private poll: Poll | undefined
  private lastBusyAt = 0

  constructor(settings: KafkaSettings, address: string, owner: FetcherOwner) {
    this.broker = new Broker(settings, address, REQUEST_TIMEOUT_MS)
    this.owner = owner
  }

  get address(): string {
    return this.broker.address
  }

  get readersBehind(): number {
    return this.readers.values().reduce((count, reader) => count + Number(reader.isBehind), 0)
  }

  /** Whether it has no other reader of this one's partition. */
  admits(reader: PartitionReader): boolean {
    return (this.readers.get(reader.key) ?? reader) === reader
  }

  add(reader: PartitionReader): void {
    this.readers.set(reader.key, reader)
    this.wake(reader)
  }

  remove(reader: PartitionReader): void {
    this.readers.delete(reader.key)
  }

  wake(reader: PartitionReader): void {
    if (this.poll && this.session.readerOf(reader.key) === reader) return
    this.lastBusyAt = performance.now()
    if (this.poll) void this.hurry(this.poll)
    if (!this.running) void this.run()
  }

  close(): void {
    this.readers.clear()
    this.closing.abort()
    this.broker.close()
  }

  private async run(): Promise<void> {
    this.running = true
    // Partitions that are opened together go into one request.
    await Promise.resolve()
    for (;;) {
      const readers = [...this.readers.values()].filter((reader) => reader.hasRoom())
      if (readers.length === 0) break
      const restMs = (await this.fetch(readers)) - performance.now()
      if (restMs > 0) await sleep(restMs, undefined, { signal: this.closing.signal }).catch(() => {})
    }
    this.running = false
  }

  /** Returns the time before which no other fetch may start. */
  private async fetch(readers: PartitionReader[]): Promise<number> {
    const startedAt = performance.now()
    // Polls are short while partitions come, go or catch up, and lengthen as things stay quiet.
    const quietMs = startedAt - this.lastBusyAt
    const waitMs = Math.round(Math.min(Math.max(quietMs / 4, SHORTEST_POLL_MS), LONGEST_POLL_MS))
    const poll = {
      endsAt: startedAt + waitMs,
      bytesBefore: this.broker.bytesRead,
      hurried: false,
      dropped: false,
    }
    const subject = `Kafka at ${this.address}`
    this.poll = poll
    let answers: [FetchResponse, Set<PartitionReader>]
    try {
      const fetched = this.broker.call(FETCH, ...this.session.request(readers, waitMs))
      answers = await Promise.all([fetched, outgrown(this.broker, readers)])
    } catch (error) {
      this.session.reset()
      if (poll.dropped || this.closing.signal.aborted) return 0
      this.failedAt = performance.now()
      this.owner.outages.report(subject, error)
      this.giveBack([...this.readers.values()])
      return 0
    } finally {
      this.poll = undefined
    }
    this.owner.outages.clear(subject)

    const [response, inDoubt] = answers
    const behind = this.deliver(response, readers, inDoubt, performance.now() - startedAt)
    if (behind) this.lastBusyAt = performance.now()
    if (response.throttleMs > 0) return performance.now() + response.throttleMs
    return behind ? 0 : startedAt + LIVE_INTERVAL_MS
  }

  /** Returns whether a reader has more to fetch. */
  private deliver(
    response: FetchResponse,
    asked: PartitionReader[],
    inDoubt: Set<PartitionReader>,
    ms: number,
  ): boolean {
    if (response.errorCode !== 0) {
      // A broker may forget a session at any time. Only a refusal of a whole request is a failure.
      if (!this.session.established) this.giveBack(asked, response.errorCode)
      this.session.reset()
      return false
    }
    this.session.accept(response)
    if (inDoubt.size > 0) this.session.reset()
    this.giveBack([...inDoubt])

    let behind = false
    for (const fetched of response.partitions) {
      const reader = this.session.readerOf(partitionKey(fetched.topicId, fetched.partition))
      if (!reader || !this.holds(reader)) continue
      if (fetched.records.length > 0) {
        this.readers.delete(reader.key)
        this.readers.set(reader.key, reader)
      }
      const from = reader.offset
      if (reader.take(fetched, ms)) {
        this.owner.served(reader, { bytes: fetched.records.length, records: reader.offset - from })
        behind ||= reader.isBehind && fetched.records.length > 0
      } else {
        this.giveBack([reader], fetched.errorCode)
      }
    }
    return behind
  }

  private holds(reader: PartitionReader): boolean {
    return this.readers.get(reader.key) === reader
  }

  private giveBack(readers: PartitionReader[], errorCode?: number): void {
    for (const reader of readers.filter((reader) => this.holds(reader))) {
      this.remove(reader)
      this.owner.reroute(reader, errorCode)
    }
  }

  /** Kafka cannot be told to end a poll, so one that is long and still silent is dropped with its connection. */
  private async hurry(poll: Poll): Promise<void> {
    if (poll.hurried || poll.endsAt - performance.now() < 2 * PATIENCE_MS) return
    poll.hurried = true
    await sleep(PATIENCE_MS)
    // Timers run before sockets are read.
    await nextTurn()
    if (this.poll !== poll || this.broker.bytesRead !== poll.bytesBefore) return
    poll.dropped = true
    this.broker.disconnect()
  }
}
