import type { AggregateChangesStep, AggregateStep } from './aggregates.ts'
import type { RepartitionStep, ToStep } from './outputs.ts'
import type { PortStep } from './place.ts'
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
  | RepartitionStep
  | ToStep
  | SinkStep
