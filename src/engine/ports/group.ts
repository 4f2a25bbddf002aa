import type { TaskId } from '../../plan/task-id.ts'

/** What a worker tells the group when it joins. */
export interface Offer {
  /** The stages that its code can run. In a rolling deploy, members differ. */
  stages: { id: number; topics: string[]; partitions: number }[]
  /** The tasks that it runs now. */
  running: TaskId[]
  /** The tasks whose state or spooled input is on its disk. */
  onDisk: TaskId[]
  /** The tasks whose next record is in its spool and no longer in the log. They go to it, whatever the balance. */
  onlyCopies: TaskId[]
}

export interface MirroredOffset {
  topic: string
  partition: number
  /** The next offset to read. */
  offset: number
}

/** Spreads tasks over workers. Safety never rests on it: the fence in the ledger decides who may commit. */
export interface Group {
  /**
   * Joins, and stays a member through outages until `leave`. `assigned` gets the worker's whole set of
   * tasks after each rebalance, and never tasks of an older generation after those of a newer one.
   */
  join(offer: Offer, assigned: (tasks: TaskId[]) => void): void
  /** Replaces the offer for later joins. Other stages, partition counts or only copies start a rebalance. */
  update(offer: Offer): void
  /** The worker's loop calls this about once a second. A worker that stops doing so is stuck, and is dropped. */
  alive(): void
  /** Whether a heartbeat sent after this call succeeded, in a generation that gives this worker the task. */
  confirm(task: TaskId): Promise<boolean>
  /** Copies confirmed offsets to the group, for lag tools. Resolves to whether they were taken. */
  mirror(offsets: MirroredOffset[]): Promise<boolean>
  /** The offsets that any worker has mirrored for a topic. Throws if the group cannot be asked. */
  mirrored(topic: string): Promise<MirroredOffset[]>
  /** Whether the group has a member other than this worker. False where that cannot be learned. */
  hasOthers(): Promise<boolean>
  /** Leaves at once, so that the others take over. `assigned` is not called again. Never throws. */
  leave(): Promise<void>
}
