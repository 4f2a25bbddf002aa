import type { PressureSettings } from '../pressure/settings.ts'

export interface EngineSettings extends PressureSettings {
  /** The age at which the batch of a task that is behind is committed. */
  commitAgeMs: number
  /** The rows, state changes and dead letters of the open batches. Those in flight take as much again. */
  batchBytes: number
  /** Recently used state, over all tasks. */
  cacheBytes: number
  /** Fetched input that waits to be processed, over all tasks. */
  queueBytes: number
  /** How long a stopping worker waits for others to take over, and then for its last commit. */
  shutdownMs: number
  /** Dead letters of this age are deleted. */
  deadLetterKeepMs?: number | undefined
  /** Stop once all that the topics held at the start is committed. */
  untilCaughtUp: boolean
  /** Having caught up, treat the input as ended, so that what waits for time fires before the worker stops. */
  endsTime?: boolean
  /** Leave no pause between commits, for a clock that stands still. */
  commitsAtOnce?: boolean
  /** Fail on trouble that a worker would otherwise wait out. */
  failFast: boolean
}
