import type { SinkStep } from '../../dsl/sinks.ts'
import { Halt, MillraceError, Trouble, Unreachable } from '../../error.ts'
import type { Plan } from '../../plan/plan.ts'
import type { TaskId } from '../../plan/task-id.ts'
import type { CommitId } from '../../state/commit-id.ts'
import type { Output } from './output.ts'
import type { RecordPlace, Rows, Sink, SourceRecord } from './sink.ts'

/** The next offset to read, and the topic in which that offset has a meaning. */
export interface Position {
  cluster: string
  id: string
  offset: number
  /** Offsets whose records an operator has sent to the dead letters. */
  skips?: number[]
}

/** A task's live state in key-sorted chunks. The changelog after `label` brings it up to date. */
export interface Snapshot {
  /** The commit that carried its first chunk. */
  id: CommitId
  /** The state at which its scan began. It may hold newer values too. */
  label: CommitId
  chunks: number
  bytes: number
}

/** By the number of the task that sent it. */
export type SavedMarks = Record<number, [time: number, soft: number, bound: number, isLevel: boolean]>

/** The fields of an `EventTime`, with the marks of each repartition topic. */
export interface SavedTime {
  own: number
  ownAt: number
  quietUntil: number
  reached: number
  held?: number
  marks: Record<string, SavedMarks>
}

/** How many items a feed has ever taken, and how often it has caught up. */
export interface FeedCounts {
  items: number
  levels: number
}

/** Where a task stands with time and with its work for later. */
export interface Schedule {
  time: SavedTime
  /** Whether all that was due had fired, and the tasks downstream had been told. */
  isSettled: boolean
  /** By backlog. */
  tickets: Record<string, [oldest: number, next: number]>
  feed?: FeedCounts
}

/** All that the ledger knows of a task. */
export interface TaskRow {
  task: TaskId
  /** The last commit or claim. */
  commit: CommitId
  /** The revision of its stage in the plan. */
  revision: number
  /** By topic name. */
  positions: Record<string, Position>
  /** The highest event time so far. */
  streamTime: number
  /** There is none for a stage that only reacts to records. */
  schedule: Schedule | null
  /** The last commit that changed state. */
  state: CommitId
  /** What replaying the changelog after the snapshot costs. */
  logBytes: number
  snapshot: Snapshot | null
}

/** One blob of the changelog. `parent` is the state that it changes. */
export interface Changes {
  commit: CommitId
  parent: CommitId
  entries: Buffer
}

/** Some consecutive chunks of a snapshot. It is complete when the task's row names it. */
export interface SnapshotPart {
  id: CommitId
  firstChunk: number
  /** Compressed, since many may wait for one commit. */
  chunks: Buffer[]
}

export interface DeadLetter extends SourceRecord {
  step: string
  code: string
  reason: string
  /** Which unit of its batch it was. This is not stored. */
  index?: number
  /** How to replay it if its unit was kept, as an encoded `Rerun`. */
  rerun?: Buffer | undefined
  /** Whether the later records of its key wait behind it. */
  holdsKey?: boolean
  /** Whether it was made by Postgres, after its unit was kept. */
  isRejected?: boolean
  /** For a row whose parent may yet come. It is no dead letter so far, and is replayed without being asked for. */
  waiting?: { until: number; retryAt: number } | undefined
  /** Where its record was before a repartition, if it is to be filed there. */
  source?: RecordPlace | undefined
  /** For a rejected row that must not replace a newer one. Only the ledger reads it. */
  row?: { table: string; hash: number; key: Buffer; isOvertaken: boolean }
}

/** A dead letter as the ledger keeps it. */
export function filed({ source, ...letter }: DeadLetter): DeadLetter {
  return { ...letter, ...source }
}

/** Why a unit is a dead letter. */
export type Cause = Pick<DeadLetter, 'step' | 'code' | 'reason' | 'rerun' | 'holdsKey'>

/** A dead letter that an operator has asked to be replayed. */
export interface Replay extends SourceRecord, Omit<Cause, 'rerun'> {
  id: number
  /** The id of its record's first dead letter. */
  firstId: number
  rerun: Buffer | null
  /** Whether it is a rejected row whose key has been written since. */
  isOvertaken: boolean
  holdsKey: boolean
  /** Only its task can discard one that holds a key. */
  isDiscarded: boolean
}

/** How a replay has ended. Without a failure or an obstacle, its dead letter goes. */
export interface Replayed {
  id: number
  failure?: Cause | undefined
  obstacle?: string | undefined
}

/** What one task adds to a commit. */
export interface Batch {
  /** The fence: the commit fails unless the task's row still has this id. */
  previous: CommitId
  /** The task's row after the commit. */
  row: TaskRow
  /** How many units it covers: input records, and items of agendas. */
  records: number
  /** How many more a lossy source has dropped. */
  dropped: number
  /** How the records of each input topic have ended, by topic and outcome. */
  counts: Record<string, Record<string, number>>
  /** The same for the steps that have an account of their own, by account. */
  stepCounts?: Record<string, Record<string, number>>
  changes: Changes | undefined
  snapshot: SnapshotPart | undefined
  /** For every sink of the task. */
  rows: Map<Sink, Rows>
  deadLetters: DeadLetter[]
  replayed: Replayed[]
  /** For the outbox. */
  output: Output | undefined
  /** The offsets of records whose row has one attempt left. */
  suspects: ReadonlySet<number>
}

/** How one commit is to be made. */
export interface CommitTerms {
  /** Whether it must leave the way free for other commits. */
  isApart: boolean
  lockMs: number
  statementMs: number
  /** How often a traced row must fail beside rows that succeed to be a dead letter. */
  recordAttempts: number
  /** Sees the rows that were rejected so far, and last all of them. What it throws undoes the commit. */
  vet(rejected: DeadLetter[]): void
  /** Sees what the commit has added to the accounts, by account and outcome, once it is confirmed. */
  accounted?(accounts: Map<string, Map<string, number>>): void
}

/** An operator's pause or request for a replay, or the last flood of dead letters on a partition. */
export interface Hold {
  kind: 'pause' | 'replay' | 'flood'
  /** `null` stands for all. */
  topic: string | null
  partition: number | null
  /** These three are a flood's. */
  topicId: string | null
  offset: number | null
  isWaived: boolean
}

/** These tasks' rows no longer have the id that their batches expected. */
export class Fenced extends MillraceError {
  readonly tasks: TaskId[]

  constructor(tasks: TaskId[]) {
    super('FENCED', `another commit came first on task ${tasks.join(', ')}`)
    this.tasks = tasks
  }
}

/** The server refused a row whose origin was not kept, so its batch must run again with tracing. */
export class RowRejected extends MillraceError {}

/** Rows were rejected in a stage that holds keys, so their batch must run again without their records. */
export class RowsCondemned extends RowRejected {
  readonly last: DeadLetter

  constructor(last: DeadLetter) {
    super('ROW_REJECTED', 'Postgres rejected a row whose key must be held')
    this.last = last
  }
}

/** Rows failed in a way that may be theirs or the table's, so their batch must run again with tracing. */
export class RowsFailed extends Trouble {
  /** The offsets of records whose row failed beside rows that succeeded, and has one attempt left. */
  readonly suspects: number[]

  constructor(message: string, suspects: number[]) {
    super('POSTGRES_ERROR', message)
    this.suspects = suspects
  }
}

/** A batch has too many dead letters to be committed. */
export class Flood extends Halt {
  readonly last: DeadLetter
  /** The flood has been seen up to here. */
  readonly offset: number

  constructor(message: string, last: DeadLetter, offset: number) {
    super('DEAD_LETTER_FLOOD', message)
    this.last = last
    this.offset = offset
  }
}

/** The server has no connection to spare. */
export class Crowded extends Unreachable {}

/** A table has changed since its rows were checked, so their batch must run again with new sinks. */
export class CatalogChanged extends MillraceError {}

/** A dead letter was discarded during its replay, so the batch must run again without it. */
export class ReplayWithdrawn extends MillraceError {}

/** The plan, and where a task starts in a partition that it has not read yet, if the topic has that partition. */
export interface Registration {
  plan: Plan
  start: (topic: string, partition: number) => Position | undefined
}

/** The commit point, for one application. Calls throw `Unreachable` while it is down, and do not retry. */
export interface Ledger {
  /** Brings the ledger's own tables up to date, and runs each setup text that has not run yet. */
  prepare(setup: string[]): Promise<void>
  /** Replaces the plan, under a lock. Adds missing rows and positions, and gives rows their stage's revision. */
  register(upgrade: (stored: Plan) => Registration): Promise<Plan>
  /** A sink for each step, as the catalog is now. */
  sinks(steps: SinkStep[]): Promise<Map<SinkStep, Sink>>

  /** These reads take no lock. The plan is empty before the first deploy. */
  readPlan(): Promise<Plan>
  rows(): Promise<TaskRow[]>
  row(task: TaskId): Promise<TaskRow>
  /** Reads the row once no transaction holds it, which settles a commit that is in doubt. */
  settledRow(task: TaskId): Promise<TaskRow>
  /** An empty commit that fences every other worker. Gives nothing if the task has another revision. */
  claim(task: TaskId, revision: number, random: string): Promise<TaskRow | undefined>
  /**
   * Writes the batches in one transaction, or none of them. A rejected row that has an origin becomes a dead
   * letter in that transaction, and is in the result. Throws `Fenced`, `RowRejected`, `RowsFailed` or
   * `CatalogChanged`. After `Unreachable` the outcome is unknown.
   */
  commit(batches: Batch[], terms: CommitTerms): Promise<DeadLetter[]>
  /** For each task with output in the outbox, the sequence number of the oldest commit that has some. */
  unpublished(): Promise<{ task: TaskId; seq: number }[]>
  /** A write that changes nothing. */
  probe(): Promise<void>
  /** Deletes some entries of a dedup log that are older than `keepMs`, and says whether there may be more. */
  trimOnce(name: string, keepMs: number): Promise<boolean>

  holds(): Promise<Hold[]>
  /** The first few dead letters of these partitions that are to be replayed, oldest first. */
  replays(topics: string[], partition: number): Promise<Replay[]>
  /** Asks for every row that waits for its parent to be tried at once. */
  retryWaiting(): Promise<void>
  /** Deletes some dead letters that are older than this. Returns whether there may be more. */
  expireDeadLetters(keepMs: number): Promise<boolean>
  /** Keeps a flood for later workers, and for the operator to answer. */
  recordFlood(flood: Flood): Promise<void>

  /** The next few megabytes of the changelog with sequence numbers in `(after, until]`, in order. */
  changes(task: TaskId, after: number, until: number): Promise<Changes[]>
  /** The next few consecutive chunks. There are none once a newer snapshot has replaced this one. */
  chunks(task: TaskId, snapshot: CommitId, firstChunk: number): Promise<Buffer[]>
}
