import { mkdir, rm, statfs, truncate } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import pLimit from 'p-limit'
import type { Meter } from '../engine/figures/meter.ts'
import type { Position } from '../engine/ports/ledger.ts'
import type { Logger } from '../engine/ports/logger.ts'
import type { RecordBatch } from '../kafka/record-batch/read.ts'
import { freeIfWhole } from '../state/free.ts'
import type { DiskBudget } from './budget.ts'
import { FOLDER_MODE, syncFolder, withFile, writeAt, writeChecked } from './files.ts'
import { type Description, encodeFrame } from './frame.ts'
import type { SpoolKey } from './key.ts'
import { folderName, ifMissing, type PartitionName, POINTER_FILE, segmentName } from './layout.ts'
import { readRun } from './read-run.ts'
import { isSameTopic, isUnacked, type Run, Runs, type TopicId } from './runs.ts'
import { type PartitionScan, type Pointer, problemsOf } from './scan-partition.ts'
import { type SegmentScan, scanSegment } from './scan-segment.ts'

/** Left free for LMDB, without which no task could work the spool off. On a small volume it is a tenth. */
const KEEP_FREE_BYTES = 256 * 1024 * 1024

/** What a partition's spool gets from its worker's. */
export interface Storage {
  /** The folder of all partitions. It moves if the worker's slot is deleted. */
  folder: () => string
  budget: DiskBudget
  key: SpoolKey | undefined
  logger: Logger
  meter?: Meter | undefined
}

/** One partition's segments and ack pointer. */
export class PartitionSpool {
  readonly name: PartitionName
  readonly runs = new Runs()
  bytes = 0
  /** The ledger's position. `tidy` acts on it. */
  confirmed: Position | undefined
  readonly #storage: Storage
  /** The size of each segment, by number. */
  readonly #segments = new Map<number, number>()
  /** Whatever changes the files takes turns. */
  readonly #turn = pLimit(1)
  #lastSegment = 0
  /** Whether the last segment may be appended to. One that an earlier worker left or that failed may not. */
  #isOpen = false
  #isSynced = true
  /** The pointer as this worker last wrote it. */
  #written: Pointer | undefined

  constructor(name: PartitionName, storage: Storage) {
    this.name = name
    this.#storage = storage
  }

  /** Whether `tidy` can have anything to do. */
  get isInUse(): boolean {
    return this.#segments.size > 0 || (this.#lastSegment > 0 && this.#written?.segments.length !== 0)
  }

  /** The first run that the ledger has yet to commit. */
  get oldest(): Run | undefined {
    return this.runs.all.find((run) => isUnacked(run, this.confirmed))
  }

  /** Takes over what an earlier worker left, and cuts a torn tail off. */
  async adopt({ confirmed, segments, lastSegment, problems }: PartitionScan): Promise<void> {
    this.confirmed = confirmed
    this.#lastSegment = lastSegment
    this.#warn(problems)
    for (const scan of segments) this.#index(scan)
    const last = segments.at(-1)
    if (last?.segment !== lastSegment) return
    this.#isSynced = false
    const tail = last.damage.at(-1)
    if (tail?.end !== last.bytes) return
    await truncate(this.#path(lastSegment), tail.start)
    this.#resize(lastSegment, tail.start)
  }

  /** Adds a frame, or throws and adds nothing. */
  append(description: Description, batches: Buffer[]): Promise<void> {
    return this.#turn(async () => {
      const { budget, key } = this.#storage
      if (!this.#isOpen || this.#segments.get(this.#lastSegment)! >= budget.segmentBytes) await this.#roll()
      const segment = this.#lastSegment
      const position = this.#segments.get(segment)!
      const frame = encodeFrame(description, batches, position, key)
      const bytes = frame.length
      await this.#write(segment, frame, position).finally(() => freeIfWhole(frame))
      this.#isSynced = false
      this.#resize(segment, position + bytes)
      this.runs.add({ ...description, keyId: key?.id ?? null, bytes, segment, position })
    })
  }

  /** Gives nothing if the run is damaged or gone. The index then holds only what is sound of its segment. */
  async read(run: Run): Promise<RecordBatch[] | undefined> {
    const batches = await readRun(this.#path(run.segment), run, this.#storage.key)
    if (batches === undefined) await this.#turn(() => this.#rescan(run.segment))
    return batches
  }

  /**
   * Syncs, moves the pointer and deletes the segments that are acked. Once the ledger is in `current`, the topic
   * that has the name now, the records of any earlier one have been given up.
   */
  tidy(current: TopicId | undefined): Promise<void> {
    return this.#turn(async () => {
      const { confirmed } = this
      const isGivenUp = (run: Run): boolean =>
        !!current && !!confirmed && isSameTopic(current, confirmed) && !isSameTopic(run, confirmed)
      const needed = this.runs.all.filter((run) => isUnacked(run, confirmed) && !isGivenUp(run))
      const kept = new Set(needed.map(({ segment }) => segment))
      const acked = [...this.#segments.keys()].filter((segment) => !kept.has(segment))
      this.#forget(acked)
      try {
        await this.#sync()
        await this.#writePointer(confirmed)
      } finally {
        // A full disk cannot take the pointer before these are gone.
        for (const segment of acked) await rm(this.#path(segment), { force: true })
      }
    })
  }

  async #roll(): Promise<void> {
    this.#isOpen = false
    await this.#sync()
    const folder = this.#folder()
    if (await mkdir(folder, { recursive: true, mode: FOLDER_MODE })) {
      for (const parent of [dirname(folder), dirname(dirname(folder))]) await syncFolder(parent)
    }
    await this.#checkSpace()
    await this.#writePointer(this.confirmed)
    const segment = ++this.#lastSegment
    await withFile(this.#path(segment), 'wx', () => syncFolder(folder))
    this.#segments.set(segment, 0)
    this.#isOpen = true
  }

  async #write(segment: number, frame: Buffer, position: number): Promise<void> {
    try {
      await this.#checkSpace()
      await withFile(this.#path(segment), 'r+', (file) => writeAt(file, frame, position))
    } catch (error) {
      this.#isOpen = false
      // If this fails too, a scan finds the torn tail.
      await truncate(this.#path(segment), position).catch(() => this.#rescan(segment))
      throw error
    }
  }

  async #checkSpace(): Promise<void> {
    const { bavail, blocks, bsize } = await statfs(this.#folder())
    if (bavail * bsize < Math.min(KEEP_FREE_BYTES, (blocks * bsize) / 10))
      throw new Error('the disk is nearly full')
  }

  /** A failed sync cannot be tried again, as the system has dropped the pages. A read finds what was lost. */
  async #sync(): Promise<void> {
    if (this.#isSynced) return
    this.#isSynced = true
    await withFile(this.#path(this.#lastSegment), 'r+', (file) => file.datasync()).catch(ifMissing)
  }

  async #writePointer(confirmed: Position | undefined): Promise<void> {
    const pointer: Pointer = { confirmed, segments: [...this.#segments.keys()] }
    if (JSON.stringify(pointer) === JSON.stringify(this.#written)) return
    await writeChecked(join(this.#folder(), POINTER_FILE), pointer).catch(ifMissing)
    this.#written = pointer
  }

  async #rescan(segment: number): Promise<void> {
    if (!this.#segments.has(segment)) return
    const options = { segment, partition: this.name.partition, verify: true, key: this.#storage.key }
    const scan = await scanSegment(this.#path(segment), options).catch(ifMissing)
    const problems = problemsOf(segment, scan)
    this.#warn(problems.length > 0 ? problems : [`${segmentName(segment)} has changed`])
    if (segment === this.#lastSegment) await this.#sync()
    this.#forget([segment])
    if (scan) this.#index(scan)
  }

  #index({ segment, bytes, runs }: SegmentScan): void {
    this.#resize(segment, bytes)
    for (const run of runs) this.runs.add(run)
  }

  #forget(segments: number[]): void {
    if (segments.length === 0) return
    this.runs.dropSegments(segments)
    for (const segment of segments) {
      this.#resize(segment, 0)
      this.#segments.delete(segment)
    }
    if (this.#segments.has(this.#lastSegment)) return
    this.#isOpen = false
    this.#isSynced = true
  }

  #resize(segment: number, bytes: number): void {
    const growth = bytes - (this.#segments.get(segment) ?? 0)
    this.#segments.set(segment, bytes)
    this.bytes += growth
    this.#storage.budget.used += growth
  }

  #warn(problems: string[]): void {
    for (const problem of problems) {
      const message = `the spool is damaged, and what it lacks will be read from Kafka: ${problem}`
      this.#storage.meter?.count('spoolErrors', 'SPOOL_DAMAGED')
      this.#storage.logger.warn({ ...this.name, code: 'SPOOL_DAMAGED' }, message)
    }
  }

  #folder(): string {
    return join(this.#storage.folder(), folderName(this.name))
  }

  #path(segment: number): string {
    return join(this.#folder(), segmentName(segment))
  }
}
