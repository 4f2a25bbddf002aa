import type { Disks } from '../state/disk.ts'
import type { Meter } from './figures/meter.ts'
import type { Clock } from './ports/clock.ts'
import type { RunFeed } from './ports/feed.ts'
import type { Group } from './ports/group.ts'
import type { Ledger } from './ports/ledger.ts'
import type { Log } from './ports/log.ts'
import type { Logger } from './ports/logger.ts'
import type { Outlet } from './ports/output.ts'
import type { Spool } from './ports/spool.ts'

/** Everything outside the engine. Whoever opens these closes them, after the worker has stopped. */
export interface Edges {
  log: Log
  group: Group
  ledger: Ledger
  outlet: Outlet
  disks: Disks
  /** If there is one, `log` serves from it. */
  spool?: Spool | undefined
  /** Without it, feeds read nothing. */
  runFeed?: RunFeed
  /** Without one, nothing is counted. */
  meter?: Meter | undefined
  clock: Clock
  logger: Logger
}
