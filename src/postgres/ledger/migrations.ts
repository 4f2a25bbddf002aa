import { FOUNDATION } from './migrations/foundation.ts'
import { OMITTED_COLUMNS } from './migrations/omitted-columns.ts'
import { OUTBOX } from './migrations/outbox.ts'
import { REPLAY_ORDER } from './migrations/replay-order.ts'
import { REPLAYS } from './migrations/replays.ts'
import { SCHEDULE } from './migrations/schedule.ts'
import { SINKS } from './migrations/sinks.ts'
import { TUNINGS } from './migrations/tunings.ts'
import { WORKERS } from './migrations/workers.ts'

/** Millrace's own tables. Migration N is at index N - 1. One that has been released never changes. */
export const MIGRATIONS: string[] = [
  FOUNDATION,
  OUTBOX,
  SINKS,
  SCHEDULE,
  REPLAYS,
  WORKERS,
  TUNINGS,
  OMITTED_COLUMNS,
  REPLAY_ORDER,
]
