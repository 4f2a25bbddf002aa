import type { TaskId } from '../../plan/task-id.ts'
import type { CommitId } from '../../state/commit-id.ts'
import type { Span } from '../../state/span.ts'
import type { Header } from './log.ts'

/** What a topic refuses. */
export interface TopicLimits {
  maxBatchBytes: number
  /** A compacted topic takes no record without a key. */
  needsKey: boolean
  /** How far a timestamp may lie before and after the present. Infinity where there is no limit. */
  maxAgeMs: number
  maxLeadMs: number
  /** For how long it keeps a record, if it deletes by age. */
  retentionMs?: number | undefined
}

/** A topic that is written to, as it was when it was looked up. */
export interface Destination {
  readonly name: string
  readonly partitions: number
  readonly limits: TopicLimits
}

/** The records of one sealed batch, as record batches. */
export interface Output {
  readonly records: number
  readonly bytes: number
  /** What the ledger keeps until it is published. Only the outbox reads it. */
  readonly encoded: Buffer
}

/** The Kafka output of one task's open batch. It copies what it is given. */
export interface OutputBuffer {
  /** About how much memory it takes. */
  readonly bytes: number
  /** Adds a record to the running unit. Throws if the topic would refuse it. */
  stage(
    to: Destination,
    partition: number,
    key: Span | null,
    value: Span | null,
    timestamp: number,
    headers: readonly Header[],
  ): void
  keep(): void
  undo(): void
  /** Gives nothing if no record has been kept. */
  drain(): Output | undefined
}

/** Sends one task's outbox to Kafka: first what earlier owners left in the ledger, then each confirmed batch. */
export interface Publisher {
  /** Whether so much waits to be published that the task must take no more input. */
  readonly isFull: boolean
  /** Whether all that is confirmed has been published. */
  readonly isDrained: boolean
  /** For each commit of the task that has output, once the ledger has confirmed it. */
  confirmed(commit: CommitId, output: Output): void
  /** What is not published stays in the ledger. */
  close(): void
}

export interface PublisherEvents {
  /** `isFull` or `isDrained` has changed. */
  changed(): void
  /** Publishing goes on by itself after trouble. After a `Halt` or `Fenced` it does not, and the task must end. */
  failed(error: unknown): void
}

/** Kafka output, or the embedded log's. Calls throw `Unreachable` while it is down, and do not retry. */
export interface Outlet {
  /** Throws `TOPIC_MISSING`. */
  destination(topic: string): Promise<Destination>
  /** Creates a feed's topic if it is missing, with the server's own settings. */
  ensureOutput(topic: string, partitions: number | undefined): Promise<void>
  /** Creates a repartition topic if it is missing, and throws if it has other partitions or could lose records. */
  ensureInternal(topic: string, partitions: number): Promise<void>
  /** Deletes a repartition topic's records below these offsets, which the ledger has confirmed as read. */
  purge(topic: string, offsets: Map<number, number>): Promise<void>
  buffer(): OutputBuffer
  /** Takes the tasks that have output in the ledger. A failover can bring back what a publisher had removed. */
  review(tasks: TaskId[]): void
  /** Only for a task that this worker has claimed, whose row is at `commit`. */
  publisher(task: TaskId, commit: CommitId, events: PublisherEvents): Publisher
}
