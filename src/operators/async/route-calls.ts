import type { RouteCallsStep } from '../../dsl/map-async.ts'
import { MillraceError } from '../../error.ts'
import type { Context, Forward } from '../context.ts'
import { returned } from '../result.ts'
import type { Trace } from '../trace.ts'
import { type CallInput, positionOf, type RoutedInput, stepNameOf } from './call-input.ts'

/** A failed call is filed under this task's record, so its replay starts here, and crosses the repartition again. */
export function routeCalls(node: RouteCallsStep, context: Context, forward: Forward): Forward {
  const { orderBy, nullable } = node
  const step = stepNameOf(node)
  const route = (value: unknown, key: unknown, meta: Trace, id?: string): void => {
    context.step = step
    if (orderBy && value === null && !nullable) {
      const message = `a tombstone has no value for the orderBy of ${step}, and might overtake the calls of its key`
      throw new MillraceError('TOMBSTONE_UNORDERED', `${message}: use a nullable format, or order by the key`)
    }
    const lane = orderBy ? returned(orderBy(value, key, meta), `the orderBy of ${step}`) : key
    const routed: RoutedInput = { id, key, value, position: positionOf(meta), record: context.record(meta) }
    forward(routed, lane, meta)
  }
  context.onReplay<CallInput>(step, ({ value, key, meta, id }, seen) =>
    route(value, key, { ...meta, seen }, id),
  )
  return route
}
