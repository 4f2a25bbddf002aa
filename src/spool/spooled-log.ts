import { join } from 'node:path'
import pLimit from 'p-limit'
import { Chores } from '../engine/chores.ts'
import type { Meter } from '../engine/figures/meter.ts'
import type { Clock } from '../engine/ports/clock.ts'
import type { Position } from '../engine/ports/ledger.ts'
import type { Bounds, Inbox, Log, ReadRequest, Subscription, Topic } from '../engine/ports/log.ts'
import type { Logger } from '../engine/ports/logger.ts'
import type { PartitionUsage, Spool, SpoolUsage, StageInput } from '../engine/ports/spool.ts'
import { messageOf } from '../error.ts'
import { DiskBudget, type Marks } from './budget.ts'
import { readChecked, writeChecked } from './files.ts'
import { Filler, type FillerHost } from './filler.ts'
import { IntakeMemory } from './intake.ts'
import type { SpoolKey } from './key.ts'
import { folderName, listPartitions, PLAN_FILE, SPOOL_FOLDER } from './layout.ts'
import { PartitionSpool, type Storage } from './partition-spool.ts'
import { Replay, type ReplayHost } from './replay.ts'
import { isSameTopic } from './runs.ts'
import { checkKey, scanPartition } from './scan-partition.ts'
import { unreadable } from './unreadable.ts'

const TIDY_MS = 500
const WARN_AGAIN_MS = 30_000
/** How many reads, writes and syncs each are under way at once. This bounds descriptors and buffers. */
const CONCURRENCY = 4

export interface SpoolOptions {
  /** The path of a name in the worker's slot. */
  pathOf: (name: string) => string
  /** With 0 nothing is spooled, but what is there is replayed. */
  limitBytes: number
  marks: Marks
  key: SpoolKey | undefined
  clock: Clock
  logger: Logger
  meter?: Meter | undefined
}

/** A log with a worker's spool in front of it. */
export class SpooledLog implements Log, Spool {
  plan: StageInput[] | undefined
  readonly #options: SpoolOptions
  readonly #host: Storage & FillerHost & ReplayHost
  readonly #partitions = new Map<string, PartitionSpool>()
  readonly #fillers = new Map<PartitionSpool, Filler>()
  /** Fillers that are writing the last of what they had fetched. */
  readonly #stopping = new Set<Promise<void>>()
  /** Each topic as the log last described it. */
  readonly #topics = new Map<string, Topic>()
  readonly #warnedAt = new Map<string, number>()
  readonly #syncs = pLimit(CONCURRENCY)
  readonly #chores: Chores
  #isClosed = false

  /** Takes over what the slot holds. Throws, and changes nothing, if that needs another key or release. */
  static open(log: Log, options: SpoolOptions): Promise<SpooledLog> {
    return SpooledLog.#open(log, options).catch(unreadable)
  }

  static async #open(log: Log, options: SpoolOptions): Promise<SpooledLog> {
    const { pathOf, key } = options
    const found = []
    for (const name of await listPartitions(pathOf(SPOOL_FOLDER))) {
      const folder = join(pathOf(SPOOL_FOLDER), folderName(name))
      const scan = await scanPartition(folder, { ...name, verify: false, key })
      checkKey(folder, scan, key)
      found.push({ ...name, scan })
    }
    const spool = new SpooledLog(log, options)
    spool.plan = await readChecked(pathOf(PLAN_FILE))
    for (const { topic, partition, scan } of found) await spool.#of(topic, partition).adopt(scan)
    spool.#chores.every(TIDY_MS, () => spool.#tidy())
    return spool
  }

  private constructor(log: Log, options: SpoolOptions) {
    this.#options = options
    this.#host = {
      ...options,
      log,
      folder: () => options.pathOf(SPOOL_FOLDER),
      budget: new DiskBudget(options.limitBytes, options.marks),
      memory: new IntakeMemory(),
      reads: pLimit(CONCURRENCY),
      writes: pLimit(CONCURRENCY),
      served: ({ spooledAt }) => options.meter?.observe('spoolMs', options.clock.now() - spooledAt),
      warn: (code, message) => this.#warn(code, message),
    }
    this.#chores = new Chores(options.clock, (error) => this.#warnOfDisk(error))
  }

  async describe(name: string): Promise<Topic> {
    const topic = await this.#host.log.describe(name)
    this.#topics.set(name, topic)
    return topic
  }

  bounds(topic: Topic, withOpen?: boolean): Promise<Bounds[]> {
    return this.#host.log.bounds(topic, withOpen)
  }

  read(request: ReadRequest, inbox: Inbox): Subscription {
    return new Replay(request, inbox, this.#of(request.topic.name, request.partition), this.#host)
  }

  async keepPlan(plan: StageInput[]): Promise<void> {
    if (JSON.stringify(plan) === JSON.stringify(this.plan)) return
    this.plan = plan
    await writeChecked(this.#options.pathOf(PLAN_FILE), plan).catch((error) => this.#warnOfDisk(error))
  }

  fill(requests: ReadRequest[]): void {
    const { budget } = this.#host
    if (budget.limit === 0 || this.#isClosed) return
    const wanted = new Map(
      requests.map((request) => [this.#of(request.topic.name, request.partition), request]),
    )
    for (const [spool, filler] of this.#fillers) {
      const request = wanted.get(spool)
      if (request !== undefined && readsAlike(request, filler.request)) filler.request = request
      else this.#stop(spool, filler)
    }
    budget.sharers = wanted.size
    for (const [spool, request] of wanted) {
      if (!this.#fillers.has(spool)) this.#fillers.set(spool, new Filler(request, spool, this.#host))
    }
  }

  confirm(topic: string, partition: number, position: Position): void {
    this.#of(topic, partition).confirmed = position
  }

  confirmed(topic: string, partition: number): Position | undefined {
    return this.#of(topic, partition).confirmed
  }

  usage(): SpoolUsage {
    const { used, limit } = this.#host.budget
    const listed = [...this.#partitions.values()].filter(
      (spool) => spool.bytes > 0 || this.#fillers.has(spool),
    )
    return { bytes: used, limit, partitions: listed.map((spool) => this.#usageOf(spool)) }
  }

  /** Writes and syncs what has been fetched. */
  async close(): Promise<void> {
    this.#chores.stop()
    this.fill([])
    this.#isClosed = true
    await Promise.all(this.#stopping)
    await this.#tidy()
  }

  #of(topic: string, partition: number): PartitionSpool {
    const name = folderName({ topic, partition })
    if (!this.#partitions.has(name))
      this.#partitions.set(name, new PartitionSpool({ topic, partition }, this.#host))
    return this.#partitions.get(name)!
  }

  #usageOf(spool: PartitionSpool): PartitionUsage {
    const { name, bytes, confirmed, oldest: run } = spool
    const acked = run && confirmed && isSameTopic(run, confirmed) ? confirmed.offset : 0
    const oldest = run && {
      cluster: run.cluster,
      id: run.id,
      offset: Math.max(run.from, acked),
      spooledAt: run.spooledAt,
    }
    return { ...name, bytes, isPaused: this.#fillers.get(spool)?.isPaused ?? false, oldest }
  }

  #stop(spool: PartitionSpool, filler: Filler): void {
    filler.stop()
    this.#fillers.delete(spool)
    this.#stopping.add(filler.done)
    void filler.done.then(() => this.#stopping.delete(filler.done))
  }

  async #tidy(): Promise<void> {
    const inUse = [...this.#partitions.values()].filter((spool) => spool.isInUse)
    await this.#syncs.map(inUse, (spool) => {
      const topic = this.#topics.get(spool.name.topic)
      return spool.tidy(topic).catch((error) => this.#warnOfDisk(error))
    })
  }

  #warnOfDisk(error: unknown): void {
    this.#warn('SPOOL_UNWRITABLE', `the spool cannot be written (${messageOf(error)})`)
  }

  #warn(code: string, message: string): void {
    const { clock, logger, meter } = this.#options
    meter?.count('spoolErrors', code)
    if (clock.now() - (this.#warnedAt.get(code) ?? -Infinity) < WARN_AGAIN_MS) return
    this.#warnedAt.set(code, clock.now())
    logger.warn({ code }, message)
  }
}

function readsAlike(a: ReadRequest, b: ReadRequest): boolean {
  return (
    isSameTopic(a.topic, b.topic) &&
    a.topic.partitions === b.topic.partitions &&
    a.fixedPartitions === b.fixedPartitions
  )
}
