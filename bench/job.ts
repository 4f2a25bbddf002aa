import type { Backlog, BacklogShape } from './backlog.ts'
import type { Recount } from './order-writer.ts'

/** One piece of work on the topic of orders, written once for each side. */
export interface Job {
  title: string
  /** Millrace's topology, from the project's root. It is given `APPLICATION` and `OUTPUT_TOPIC`. */
  module: string
  /** The class in `java/jobs` that does the same on Kafka Streams. */
  javaClass: string
  result: Result
  /** What the result must be, where the writer of the orders has worked it out. */
  recount?(backlog: Backlog): Recount
  /** Writes the job's other input topics. */
  prepare?(brokers: string[], shape: BacklogShape): Promise<void>
  /** Settings that make Kafka Streams faster on this job. */
  streamsConfig?: Record<string, string | number | boolean>
  /** The default is `memory`. */
  streamsStore?: 'memory' | 'rocksdb'
  /** More variables for Millrace. */
  env?: Record<string, string>
  /** For both sides, in place of `COMMIT_AGE_MS`. A shorter one gives a rate from a shorter run. */
  commitAgeMs?: number
  /** Millrace puts work off while it is behind, and its rate must count that. So it is timed until it exits. */
  defersWork?: boolean
}

/** Where one trial's result goes: a database, and a topic. */
export interface Place {
  brokers: string[]
  url: string
  topic: string
}

/** The table or topic that a job writes. */
export interface Result {
  isTable: boolean
  /** Creates it, empty. */
  open(place: Place, partitions: number): Promise<Watch>
  digest(place: Place): Promise<Recount>
}

export interface Watch {
  /** The Postgres process that serves the polls, whose CPU time is not the job's. */
  backendPid?: number
  /** For each input partition, how many of its records show in the result. Or one total for all. */
  positions(): Promise<number[]>
  close(): Promise<void>
}
