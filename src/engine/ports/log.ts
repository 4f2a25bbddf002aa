import type { Halt } from '../../error.ts'

/** A topic as it exists now. A topic that is deleted and created again has another `id`. */
export interface Topic {
  name: string
  cluster: string
  id: string
  partitions: number
}

/** What a read-committed reader can read of a partition: the offsets in `[start, end)`. */
export interface Bounds {
  start: number
  end: number
}

export interface Header {
  key: string
  value: Buffer | null
}

/** A record within the bytes of its batch. A start of -1 stands for null. */
export interface InputRecord {
  readonly bytes: Buffer
  readonly offset: number
  readonly timestamp: number
  readonly keyStart: number
  readonly keyEnd: number
  readonly valueStart: number
  readonly valueEnd: number
  /** Copies the record's headers, and decodes them only if the result is called. */
  keepHeaders(): () => Header[]
}

/** Walks the records of one batch and allocates nothing. After `next()` has returned true, it is that record. */
export interface RecordCursor extends InputRecord {
  /** Throws a `Halt` where the batch is malformed. */
  next(): boolean
}

/** Committed data records, still encoded, with their checksum verified. */
export interface InputBatch {
  /** The whole batch in Kafka's format, as the spool keeps it. */
  readonly bytes: Buffer
  /** The offset at which reading goes on after this batch. */
  readonly nextOffset: number
  readonly records: number
  /** Its size as it is held, which may be compressed. */
  readonly size: number
  /** Decompresses the batch. The cursor skips records below `from`. Throws a `Halt` if it is malformed. */
  open(from: number): RecordCursor
  /** Says that neither this batch nor any before it will be read again, so their bytes may be freed. */
  release(): void
}

/** Takes one partition's records from the log. */
export interface Inbox {
  /** Whether to fetch for this partition. When it turns true again, `Subscription.wake` is called. */
  hasRoom(): boolean
  /**
   * Takes batches in offset order. `next` is where the next fetch starts: past the batches, and past any
   * aborted records and transaction markers, so it can move without a batch. `end` is `Bounds.end`.
   * `fetchMs` is how long the request to a broker took.
   */
  push(batches: InputBatch[], next: number, end: number, fetchMs?: number): void
  /** Ends the subscription: nothing is pushed after it. Outages are waited out and never end up here. */
  fail(halt: Halt): void
}

export interface Subscription {
  wake(): void
  /** Nothing reaches the inbox after this returns. */
  close(): void
}

export interface ReadRequest {
  /** As it was when `offset` was stored. If the name has another id now, the halt is `TOPIC_RECREATED`. */
  topic: Topic
  partition: number
  /** Outside the partition's bounds, the halt is `OFFSET_OUT_OF_RANGE` and names the range. */
  offset: number
  /**
   * State is laid out by `topic.partitions`. Once the topic has more, the halt is `PARTITIONS_ADDED`,
   * and no record that was fetched after that is pushed.
   */
  fixedPartitions: boolean
}

/** The input: Kafka, or the embedded log. Calls throw `Unreachable` while it is down, and do not retry. */
export interface Log {
  /** Fresh metadata. Throws `TOPIC_MISSING`. */
  describe(topic: string): Promise<Topic>
  /** By partition number. `withOpen` puts each end past the records of transactions that are still open. */
  bounds(topic: Topic, withOpen?: boolean): Promise<Bounds[]>
  /** Pushes a partition's records, read committed, until it is closed. */
  read(request: ReadRequest, inbox: Inbox): Subscription
}
