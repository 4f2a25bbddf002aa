import type { TaskFigures } from '../engine/figures/figures.ts'
import type { HotKey } from '../engine/figures/hot-keys.ts'
import type { Condition } from '../pressure/condition.ts'

/** A worker looks at itself this often, and writes its report if that has changed. */
export const LOOK_MS = 2000
/** A report that has not changed is written again after this. */
export const RENEW_MS = 10_000
/** A worker whose report is older is taken to be gone. */
export const GONE_MS = 25_000

export interface Identity {
  /** Its instance id in the group, which stays with its slot. */
  id: string
  host: string
  pid: number
  slot: number
  /** Where other workers reach its HTTP server, if it has one. */
  address: string | null
  startedAt: number
}

export interface InputReport {
  topic: string
  /** Offsets between the last commit and the end of the partition. */
  lag: number
  /** Since the timestamp of the oldest record that is not committed: 0 with no lag, and `null` if unknown. */
  oldestAgeMs: number | null
  /** Until that record is as old as the topic's `retention.ms`. `null` if there is none, or it cannot be read. */
  retentionLeftMs: number | null
}

export interface TaskReport extends Omit<TaskFigures, 'inputs' | 'inFlight'> {
  inputs: InputReport[]
}

/** Each is for one second, over the last few. Names with nothing to count are left out. */
export interface Rates {
  /** Records that have come into the partitions that it reads, by topic. */
  arrived: Record<string, number>
  /** Records that have been committed, by topic. */
  committed: Record<string, number>
  /** Rows that have been written, by account. */
  written: Record<string, number>
  /** Records that have been committed to the outbox, by stage. */
  published: Record<string, number>
}

/** One `mapAsync`. The keys of its lanes are text, and cut short. */
export interface CallReport {
  name: string
  inFlight: number
  waiting: number
  oldestAgeMs: number
  longestLanes: { key: string; length: number }[]
}

/** What a worker tells the rest of its group, as JSON. */
export interface WorkerReport extends Identity {
  condition: Condition
  isReady: boolean
  tasks: TaskReport[]
  rates: Rates
  /** The share of its time that goes on processing. */
  busy: number
  /** How many workers its tasks could use. It is never above 1 while the sink is the limit. */
  demand: number
  /** Over the same time as the rates. `null` without a commit. */
  commitMs: { mean: number; longest: number } | null
  spool: { bytes: number; limit: number; oldestAgeMs: number }
  outboxBytes: number
  hotKeys: HotKey[]
  calls: CallReport[]
}

export interface StoredReport extends WorkerReport {
  /** Since it was written, by the server's clock. */
  ageMs: number
}

/** Where reports are left. */
export interface ReportStore {
  write(report: WorkerReport): Promise<void>
  remove(worker: string): Promise<void>
}

/** How people know a worker. */
export function nameOf({ host, slot }: Identity): string {
  return `${host}/${slot}`
}
