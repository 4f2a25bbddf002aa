import type { MapAsyncStep } from '../../dsl/map-async.ts'
import { keyText } from '../../state/key.ts'
import type { Context, Forward } from '../context.ts'
import type { Trace } from '../trace.ts'
import { type CallInput, positionOf, type RoutedInput, stepNameOf } from './call-input.ts'
import { PendingCalls } from './pending-calls.ts'

/** A record's unit only stores it. Its result is handed on in a later unit, by `PendingCalls`. */
export function mapAsync(node: MapAsyncStep, context: Context, forward: Forward): Forward {
  const step = stepNameOf(node)
  const pending = new PendingCalls(node, context, forward)
  const accept = (input: Omit<CallInput, 'lane' | 'acceptedAt'>, lane: unknown): void => {
    context.step = step
    const acceptedAt = Math.floor(context.clock.now())
    pending.accept({ ...input, lane: lane === null ? null : keyText(lane), acceptedAt })
  }
  if (node.isRouted)
    return (routed, lane, trace) => accept(unwrap(routed as RoutedInput, trace, context), lane)
  context.onReplay<CallInput>(step, (input, seen) => accept({ ...input, seen }, input.key))
  return (value, key, trace) => {
    const { time, headers, seen } = trace
    const meta = { ...positionOf(trace), time, headers }
    accept({ id: undefined, key, value, meta, seen, record: context.record(trace), source: undefined }, key)
  }
}

function unwrap(routed: RoutedInput, trace: Trace, context: Context): Omit<CallInput, 'lane' | 'acceptedAt'> {
  const { position, record, ...input } = routed
  const { key, value, ...source } = record
  const { time, headers, seen } = trace
  return {
    ...input,
    meta: { ...position, time, headers },
    seen,
    record: { ...context.record(trace), key, value },
    source,
  }
}
