import type { Step } from '../dsl/graph.ts'
import { aggregate } from './aggregate.ts'
import type { Context, Forward } from './context.ts'
import { filter } from './filter.ts'
import { mapValues } from './map-values.ts'
import { insert, upsert } from './sink.ts'

/** Joins steps into one synchronous function. Branches run in the order in which they were declared. */
export function chain(steps: Step[], context: Context): Forward {
  const branches = steps.map((step) => operator(step, context))
  if (branches.length === 1) return branches[0]!
  return (value, key, meta) => {
    for (const branch of branches) branch(value, key, meta)
  }
}

function operator(step: Step, context: Context): Forward {
  switch (step.kind) {
    case 'filter':
      return filter(step, context, chain(step.next, context))
    case 'mapValues':
      return mapValues(step, context, chain(step.next, context))
    case 'aggregate':
    case 'count':
      return aggregate(step, context, chain(step.next, context))
    case 'upsert':
      return upsert(step, context)
    case 'insert':
      return insert(step, context)
  }
}
