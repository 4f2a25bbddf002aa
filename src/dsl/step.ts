import type { AggregateChangesStep, AggregateStep } from './aggregates.ts'
import type { RepartitionStep, ToStep } from './outputs.ts'
import type { PortStep } from './place.ts'
import type { SinkStep } from './sinks.ts'
import type { FilterStep, MapStep, SplitStep } from './stateless.ts'
import type { DedupeStep, RegroupStep, TableStep } from './tables.ts'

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
  | RepartitionStep
  | ToStep
  | SinkStep
