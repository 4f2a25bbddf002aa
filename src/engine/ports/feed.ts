import type { Feed } from '../../dsl/feeds/feed.ts'
import type { Clock } from './clock.ts'
import type { Header } from './log.ts'
import type { Logger } from './logger.ts'

/** What a feed does in one unit. All of it is committed, or none. */
export interface Unit {
  /** Throws, and sends nothing, if the topic or its format would refuse the record. */
  send(value: unknown, key: unknown, time: number, headers: readonly Header[]): void
  /** Keeps a dead letter. Its `offset` is a line, or an item's number. */
  refuse(letter: { step: string; offset: number; value: Buffer | null; code: string; reason: string }): void
  /** `null` where the feed's state has no such key. */
  get(key: string): unknown
  /** `null` deletes. */
  put(key: string, value: unknown): void
}

/** All that a feed sees of its task. Once the task has ended, every wait throws. */
export interface FeedHost {
  readonly clock: Clock
  readonly closed: AbortSignal
  readonly logger: Logger
  /** Whether nothing is kept, as under `dev`, so that the source must be left as it is. */
  readonly isTrial: boolean
  /** Resolves once the unit is in a batch. It may be run more than once, and only the last run counts. */
  run<T>(work: (unit: Unit) => T): Promise<T>
  /** Resolves once there is no pressure. */
  eased(): Promise<void>
  /** Resolves once every unit so far is committed. */
  committed(): Promise<void>
  /** Resolves once their records are in Kafka too. */
  published(): Promise<void>
  sleep(ms: number): Promise<void>
  /** Says why the source cannot be read, in words that may be logged. Resolves when it may be tried again. */
  failed(cause: Pick<Error, 'message'> & { code: string }, failures: number): Promise<void>
  /** Says that all that the source held at the last such call, or at the start, is in units. Resolves once committed. */
  caughtUp(): Promise<void>
}

/** Reads a feed's source until its task ends, and then throws. */
export type RunFeed = (feed: Feed, host: FeedHost) => Promise<never>
