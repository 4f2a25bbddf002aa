import type { SinkStep } from '../dsl/sinks.ts'
import type { Pools } from '../operators/async/pools.ts'
import type { TaskId } from '../plan/task-id.ts'
import type { Replica } from '../state/replica.ts'
import type { Caution } from './caution.ts'
import type { PlannedStage } from './deployment.ts'
import type { FeedWorker } from './feed/feed-run.ts'
import type { InputHost } from './input.ts'
import type { Replay, TaskRow } from './ports/ledger.ts'
import type { Outlet } from './ports/output.ts'
import type { Sink } from './ports/sink.ts'
import type { EngineSettings } from './settings.ts'

/** What a task starts from: a row that is this worker's, and a replica that is at its state. */
export interface TaskStart {
  stage: PlannedStage
  row: TaskRow
  replica: Replica
  sinks: Map<SinkStep, Sink>
  caution: Caution
  /** They run before anything else. */
  replays: Replay[]
}

/** What a task gets from its worker. */
export interface TaskHost extends InputHost, FeedWorker {
  settings: EngineSettings
  outlet: Outlet
  pools: Pools
  /** For trouble that passes by itself. */
  trouble: (error: unknown, task: TaskId) => void
}
