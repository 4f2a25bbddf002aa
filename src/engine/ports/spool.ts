import type { Position } from './ledger.ts'
import type { ReadRequest, Topic } from './log.ts'

/** What a worker must know of a stage to spool its input while the ledger is away. */
export interface StageInput {
  stage: number
  /** With the plan's count of partitions. */
  topic: Topic
  fixedPartitions: boolean
}

/** One partition that is being spooled, or has segments. */
export interface PartitionUsage {
  topic: string
  partition: number
  bytes: number
  /** Whether it would be filled, but for the limit or a disk that takes no more. */
  isPaused: boolean
  /** The first record that it holds and the ledger has not confirmed, and when that was spooled. */
  oldest: (Position & { spooledAt: number }) | undefined
}

export interface SpoolUsage {
  bytes: number
  limit: number
  partitions: PartitionUsage[]
}

/** Input on a worker's own disk. The worker's `Log` serves from it wherever it has the range. */
export interface Spool {
  /** The last that `keepPlan` was given, by this worker or an earlier one in its slot. */
  readonly plan: StageInput[] | undefined
  keepPlan(plan: StageInput[]): Promise<void>
  /** Copies just these partitions from the log, each from its offset on, less the ranges that it holds. */
  fill(requests: ReadRequest[]): void
  /** Takes a position from the ledger, and from nowhere else: the records before it are deleted. */
  confirm(topic: string, partition: number, position: Position): void
  /** The last position given to `confirm`, perhaps by an earlier worker. */
  confirmed(topic: string, partition: number): Position | undefined
  usage(): SpoolUsage
}
