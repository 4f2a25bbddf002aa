import type { LimitFunction } from 'p-limit'
import type { Inbox, InputBatch, Log, ReadRequest, Subscription } from '../engine/ports/log.ts'
import { Halt, messageOf } from '../error.ts'
import { deletedBelow } from './deleted-below.ts'
import type { PartitionSpool } from './partition-spool.ts'
import type { Run } from './runs.ts'

/** What a replay gets from its worker's spool. */
export interface ReplayHost {
  served: (run: Run) => void
  log: Log
  reads: LimitFunction
  warn: (code: string, message: string) => void
}

/** A task's subscription: it serves from the spool where that has the next offset, and from the log elsewhere. */
export class Replay implements Subscription {
  readonly #request: ReadRequest
  readonly #inbox: Inbox
  readonly #spool: PartitionSpool
  readonly #host: ReplayHost
  #offset: number
  #end = 0
  #fromLog: Subscription | undefined
  /** The spool failed to serve the offsets below this, and is not asked for them again. */
  #logUntil = 0
  #failedAt = -1
  #isReading = false
  #isClosed = false

  constructor(request: ReadRequest, inbox: Inbox, spool: PartitionSpool, host: ReplayHost) {
    this.#request = request
    this.#inbox = inbox
    this.#spool = spool
    this.#host = host
    this.#offset = request.offset
    this.wake()
  }

  wake(): void {
    if (this.#isClosed || this.#isReading) return
    if (this.#fromLog) this.#fromLog.wake()
    else if (this.#nextRun()) void this.#readSpool()
    else this.#readLog()
  }

  close(): void {
    this.#isClosed = true
    this.#fromLog?.close()
  }

  #nextRun(): Run | undefined {
    return this.#offset < this.#logUntil ? undefined : this.#spool.runs.at(this.#request.topic, this.#offset)
  }

  async #readSpool(): Promise<void> {
    this.#isReading = true
    // Room is asked for once it is this reader's turn, so that those who wait hold no memory.
    while (await this.#host.reads(() => this.#serveRun()));
    this.#isReading = false
    // A wake may have come since the last look.
    if (!this.#isClosed && (!this.#nextRun() || this.#inbox.hasRoom())) this.wake()
  }

  async #serveRun(): Promise<boolean> {
    const run = this.#nextRun()
    if (run === undefined || this.#isClosed || !this.#inbox.hasRoom()) return false
    const batches = await this.#read(run).catch((error) => {
      this.#host.warn(
        'SPOOL_UNREADABLE',
        `the spool cannot be replayed (${messageOf(error)}), so Kafka is asked`,
      )
    })
    if (this.#isClosed) return false
    if (batches) {
      this.#host.served(run)
      const unread = batches.filter(({ nextOffset }) => nextOffset > this.#offset)
      this.#push(unread, run.next, Math.max(this.#end, this.#spool.runs.end(run)))
    } else {
      // After a first failure the index has been mended, and may still have this offset.
      if (this.#failedAt === this.#offset) this.#logUntil = run.next
      this.#failedAt = this.#offset
    }
    return true
  }

  /** Records that may have come after the topic grew are left to the log, which halts for that. */
  async #read(run: Run): Promise<InputBatch[] | undefined> {
    const { topic, fixedPartitions } = this.#request
    if (fixedPartitions && (run.maxPartitions === 0 || run.maxPartitions > topic.partitions)) {
      const now = await this.#host.log.describe(topic.name)
      if (now.id !== topic.id || now.partitions > topic.partitions) return undefined
    }
    return this.#spool.read(run)
  }

  #readLog(): void {
    this.#fromLog = this.#host.log.read(
      { ...this.#request, offset: this.#offset },
      {
        hasRoom: () => this.#inbox.hasRoom(),
        push: (batches, next, end, fetchMs) => {
          this.#push(batches, next, end, fetchMs)
          if (next < end && this.#nextRun()) this.#leaveLog()
        },
        fail: (halt) => (this.#nextRun() ? this.#leaveLog() : void this.#fail(halt)),
      },
    )
  }

  #leaveLog(): void {
    this.#fromLog?.close()
    this.#fromLog = undefined
    this.wake()
  }

  #push(batches: InputBatch[], next: number, end: number, fetchMs?: number): void {
    this.#offset = next
    this.#end = end
    this.#inbox.push(batches, next, end, fetchMs)
  }

  /** Only what neither has is named as lost. */
  async #fail(halt: Halt): Promise<void> {
    const { topic, partition } = this.#request
    const resumes = this.#spool.runs.from(topic, Math.max(this.#offset, this.#logUntil))?.from ?? Infinity
    const isShorter =
      resumes < Infinity && resumes < (await deletedBelow(this.#host.log, this.#request, halt))
    if (this.#isClosed) return
    if (this.#nextRun()) return this.#leaveLog()
    this.close()
    const message =
      `Partition ${partition} of the topic "${topic.name}": offsets ${this.#offset} to ${resumes - 1} were deleted ` +
      "before they were read, and this worker's spool has only what follows them. Start any worker whose spool " +
      `holds them. To go on without them, run \`millrace accept <module> --topic ${topic.name}\` with this worker's --state-dir.`
    this.#inbox.fail(isShorter ? new Halt(halt.code, message) : halt)
  }
}
