import { keyOf } from '../../state/key-of.ts'
import type { Lanes } from './lanes.ts'

const LONGEST_LANES = 5

/** What one worker has done for one `mapAsync` since it started. */
export interface CallCounts {
  attempts: number
  retries: number
  /** Attempts that have failed, with those that have timed out. */
  failures: number
  timeouts: number
}

/** How one `mapAsync` stands on one worker. */
export interface CallFigures extends CallCounts {
  name: string
  inFlight: number
  /** Records that are accepted, and neither in flight nor handed on. */
  waiting: number
  /** The concurrency that pressure allows now. */
  limit: number
  /** How long ago the oldest unfinished record was accepted, by any worker. */
  oldestAgeMs: number
  isDown: boolean
  /** The keys are data, and do not belong in a log. */
  longestLanes: { key: unknown; partition: number; length: number }[]
}

export function laneFigures(all: Lanes[], now: number): Pick<CallFigures, 'oldestAgeMs' | 'longestLanes'> {
  const longestLanes = all
    .flatMap(({ byKey, partition }) =>
      Array.from(byKey, ([text, { length }]) => ({ text, partition, length })),
    )
    .sort((a, b) => b.length - a.length)
    .slice(0, LONGEST_LANES)
    .map(({ text, ...lane }) => ({ key: keyOf(text), ...lane }))
  const oldestAt = all.reduce((at, { oldest }) => Math.min(at, oldest?.acceptedAt ?? now), now)
  return { oldestAgeMs: Math.floor(now - oldestAt), longestLanes }
}
