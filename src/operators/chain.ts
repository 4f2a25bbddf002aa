import type { Step } from '../dsl/step.ts'
import { aggregate, aggregateChanges } from './aggregate.ts'
import { mapAsync } from './async/map-async.ts'
import { routeCalls } from './async/route-calls.ts'
import type { Context, Forward } from './context.ts'
import { dedupe } from './dedupe.ts'
import { filter } from './filter.ts'
import { backfill } from './joins/backfill.ts'
import { delay } from './joins/delay.ts'
import { foreignKeyJoin } from './joins/foreign-key-join.ts'
import { lookupJoin } from './joins/lookup-join.ts'
import { placement } from './joins/placement.ts'
import { streamJoin } from './joins/stream-join.ts'
import { subscribers } from './joins/subscribers.ts'
import { tableJoin } from './joins/table-join.ts'
import { flatMapValues, mapPairs, mapValues, peek, selectKey } from './map.ts'
import { process } from './process/process.ts'
import { regroup } from './regroup.ts'
import { customSink, insert, upsert } from './sink.ts'
import { split } from './split.ts'
import { suppress } from './suppress.ts'
import { table } from './table.ts'
import { window } from './windows/window.ts'

/** Joins steps into one synchronous function. Branches run in the order in which they were declared. */
export type Chain = (steps: Step[]) => Forward

/** Gives what takes the records for a step. `build` gives the step's own operator. */
export type Intercept = (step: Step, build: () => Forward) => Forward

/** Builds one task's operators. A step that several lists share is built once. */
export function chainIn(context: Context, intercept: Intercept): Chain {
  const built = new Map<Step, Forward | Forward[]>()
  const build = (step: Step): Forward | Forward[] => {
    if (step.kind === 'port') return (build(step.next[0]) as Forward[])[step.index]!
    if (!built.has(step)) built.set(step, operator(step, context, chain))
    return built.get(step)!
  }
  const chain: Chain = (steps) => {
    const branches = steps.map((step) => intercept(step, () => build(step) as Forward))
    if (branches.length === 1) return branches[0]!
    return (value, key, meta) => {
      for (const branch of branches) branch(value, key, meta)
    }
  }
  return chain
}

/** A step that tells its inputs apart gives a function for each port. */
function operator(
  step: Exclude<Step, { kind: 'port' }>,
  context: Context,
  chain: Chain,
): Forward | Forward[] {
  switch (step.kind) {
    case 'filter':
      return filter(step, context, chain(step.next))
    case 'mapValues':
      return mapValues(step, context, chain(step.next))
    case 'flatMapValues':
      return flatMapValues(step, context, chain(step.next))
    case 'peek':
      return peek(step, context, chain(step.next))
    case 'selectKey':
      return selectKey(step, context, chain(step.next))
    case 'map':
    case 'flatMap':
      return mapPairs(step, context, chain(step.next))
    case 'split':
      return split(step, context, step.branches.map(chain), chain(step.next))
    case 'aggregate':
    case 'count':
    case 'reduce':
      return aggregate(step, context, chain(step.next))
    case 'aggregateChanges':
      return aggregateChanges(step, context, chain(step.next))
    case 'table':
      return table(step, context, chain(step.next))
    case 'regroup':
      return regroup(step, context, chain(step.next))
    case 'dedupe':
      return dedupe(step, context, chain(step.next))
    case 'window':
      return window(step, context, chain)
    case 'suppress':
      return suppress(step, context, chain(step.next))
    case 'streamJoin':
      return streamJoin(step, context, chain(step.next))
    case 'lookupJoin':
      return lookupJoin(step, context, chain(step.next))
    case 'delay':
      return delay(step, context, chain(step.next))
    case 'tableJoin':
      return tableJoin(step, context, chain(step.next))
    case 'subscribers':
      return subscribers(step, context, chain(step.next))
    case 'backfill':
      return backfill(step, context, chain(step.next))
    case 'foreignKeyJoin':
      return foreignKeyJoin(step, context, chain)
    case 'placement':
      return placement(step, context)
    case 'process':
      return process(step, context, step.branches.map(chain))
    case 'hold':
      return () => {}
    case 'feed':
      return chain(step.next)
    case 'mapAsync':
      return mapAsync(step, context, chain(step.next))
    case 'routeCalls':
      return routeCalls(step, context, chain(step.next))
    case 'repartition':
    case 'to':
      return context.send(step)
    case 'upsert':
      return upsert(step, context)
    case 'insert':
      return insert(step, context)
    case 'sink':
      return customSink(step, context)
  }
}
