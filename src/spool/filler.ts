import type { LimitFunction } from 'p-limit'
import { Alarm } from '../engine/alarm.ts'
import type { Clock } from '../engine/ports/clock.ts'
import type { Log, ReadRequest } from '../engine/ports/log.ts'
import { Halt, messageOf } from '../error.ts'
import type { DiskBudget } from './budget.ts'
import { deletedBelow } from './deleted-below.ts'
import { MAX_HEADER_BYTES } from './frame.ts'
import { Intake, type IntakeMemory, type Part } from './intake.ts'
import type { PartitionSpool } from './partition-spool.ts'

/** At the end of a partition, records gather for this long, so that a trickle does not cost a frame each. */
const GATHER_MS = 250
const RETRY_MS = 1000

/** What a filler gets from its worker's spool. */
export interface FillerHost {
  log: Log
  clock: Clock
  budget: DiskBudget
  memory: IntakeMemory
  writes: LimitFunction
  /** Logs it, unless that was done a moment ago. */
  warn: (code: string, message: string) => void
}

/** Copies one partition from the log to its spool, beside whatever its task reads. */
export class Filler {
  /** Its offset may move on. A request that differs otherwise needs another filler. */
  request: ReadRequest
  /** Resolves once it has stopped, and has written what it had fetched. */
  readonly done: Promise<void>
  readonly #spool: PartitionSpool
  readonly #host: FillerHost
  readonly #arrival: Alarm
  readonly #rest: Alarm
  #intake: Intake | undefined
  /** The size of the frame that the budget has refused. */
  #refused: number | undefined
  #diskFails = false
  #deletedBelow = 0
  #hasGrown = false
  #stopped = false

  constructor(request: ReadRequest, spool: PartitionSpool, host: FillerHost) {
    this.request = request
    this.#spool = spool
    this.#host = host
    this.#arrival = new Alarm(host.clock)
    this.#rest = new Alarm(host.clock)
    this.done = this.#run()
  }

  get isPaused(): boolean {
    return this.#refused !== undefined || this.#diskFails
  }

  stop(): void {
    this.#stopped = true
    this.#intake?.stopFetching()
    this.#arrival.ring()
    this.#rest.ring()
  }

  async #run(): Promise<void> {
    while (!this.#stopped) {
      if (this.#refused === undefined || this.#host.budget.admits(this.#refused, this.#spool.bytes, true)) {
        this.#refused = undefined
        await this.#copy().catch((error) => this.#recover(error))
      } else {
        await this.#rest.sleep(RETRY_MS)
      }
    }
  }

  /** Fills the first gap, until it is closed or the budget refuses. What is not written is fetched again. */
  async #copy(): Promise<void> {
    const { log, budget, memory } = this.#host
    const { runs } = this.#spool
    const { topic, offset, fixedPartitions } = this.request
    const request = {
      ...this.request,
      offset: runs.gapFrom(topic, Math.max(offset, this.#deletedBelow)),
      fixedPartitions: fixedPartitions && !this.#hasGrown,
    }
    const intake = new Intake(log, request, memory, () => this.#arrival.ring())
    this.#intake = intake
    try {
      while (runs.at(topic, intake.offset) === undefined) {
        const part = intake.peek(budget.frameBytes)
        if (part !== undefined) {
          if (!(await this.#write(request, intake.offset, part))) return
          intake.drop(part)
          if (intake.isCaughtUp && !this.#stopped) await this.#rest.sleep(GATHER_MS)
        } else if (this.#stopped) return
        else await this.#arrival.sleep(Infinity)
      }
    } finally {
      intake.close()
    }
  }

  async #write(
    { topic, partition, fixedPartitions }: ReadRequest,
    from: number,
    part: Part,
  ): Promise<boolean> {
    const { budget, clock, writes, warn } = this.#host
    const bytes = part.bytes + MAX_HEADER_BYTES
    if (!budget.admits(bytes, this.#spool.bytes, false)) {
      this.#refused = bytes
      warn('SPOOL_FULL', 'the spool is near --spool-limit, so further input stays in Kafka alone')
      return false
    }
    const description = {
      cluster: topic.cluster,
      id: topic.id,
      partition,
      maxPartitions: fixedPartitions ? topic.partitions : 0,
      from,
      next: part.next,
      records: part.batches.reduce((sum, { records }) => sum + records, 0),
      spooledAt: Math.floor(clock.now()),
    }
    const batches = part.batches.map((batch) => batch.bytes)
    budget.reserved += bytes
    await writes(() => this.#spool.append(description, batches)).finally(() => {
      budget.reserved -= bytes
    })
    this.#diskFails = false
    return true
  }

  /** The task meets the log's halts in its turn. Until then, all that can still be saved is saved. */
  async #recover(error: unknown): Promise<void> {
    if (this.#stopped) return
    const start = await deletedBelow(this.#host.log, this.request, error)
    if (start > this.#deletedBelow) {
      this.#deletedBelow = start
    } else if (error instanceof Halt && error.code === 'PARTITIONS_ADDED') {
      this.#hasGrown = true
    } else {
      if (!(error instanceof Halt)) {
        this.#diskFails = true
        const message = `the spool cannot be written (${messageOf(error)}), so further input stays in Kafka alone`
        this.#host.warn('SPOOL_UNWRITABLE', message)
      } else if (error.code === 'LOG_TRUNCATED') {
        // This one shows only to the reader that was there before.
        this.#host.warn(error.code, error.message)
      }
      if (!this.#stopped) await this.#rest.sleep(RETRY_MS)
    }
  }
}
