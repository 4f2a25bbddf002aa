import type { AggregateChangesStep, AggregateStep } from './aggregates.ts'
import type { FeedStep } from './feeds/feed.ts'
import type { HoldStep } from './hold.ts'
import type { PlacementStep } from './joins/copartition.ts'
import type { ForeignKeyJoinStep, SubscribersStep } from './joins/foreign-key.ts'
import type { BackfillStep } from './joins/global-table.ts'
import type { StreamJoinStep } from './joins/stream-stream.ts'
import type { DelayStep, LookupJoinStep } from './joins/stream-table.ts'
import type { TableJoinStep } from './joins/table-table.ts'
import type { MapAsyncStep, RouteCallsStep } from './map-async.ts'
import type { RepartitionStep, ToStep } from './outputs.ts'
import type { PortStep } from './place.ts'
import type { ProcessStep } from './process/step.ts'
import type { SinkStep } from './sinks.ts'
import type { FilterStep, MapStep, SplitStep } from './stateless.ts'
import type { SuppressStep } from './suppress.ts'
import type { DedupeStep, RegroupStep, TableStep } from './tables.ts'
import type { WindowStep } from './window-step.ts'

/** Every kind of step. `operators/chain.ts` has the operator for each. */
export type Step =
  | FilterStep
  | MapStep
  | SplitStep
  | PortStep
  | AggregateStep
  | AggregateChangesStep
  | TableStep
  | RegroupStep
  | DedupeStep
  | WindowStep
  | SuppressStep
  | StreamJoinStep
  | LookupJoinStep
  | DelayStep
  | TableJoinStep
  | ForeignKeyJoinStep
  | SubscribersStep
  | BackfillStep
  | PlacementStep
  | ProcessStep
  | HoldStep
  | FeedStep
  | MapAsyncStep
  | RouteCallsStep
  | RepartitionStep
  | ToStep
  | SinkStep
