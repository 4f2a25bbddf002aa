import { titleOf } from '../../dsl/joins/join.ts'
import type { StreamJoinStep } from '../../dsl/joins/stream-stream.ts'
import { keyText } from '../../state/key.ts'
import { type Context, type Forward, LATE } from '../context.ts'
import { requireKey, returned } from '../result.ts'
import { retimed, type Trace } from '../trace.ts'
import { JoinBuffer } from './join-buffer.ts'
import { Unmatched } from './unmatched.ts'

export function streamJoin(node: StreamJoinStep, context: Context, forward: Forward): Forward[] {
  const { joiner, sides, graceMs } = node
  const step = titleOf(node)

  /** `own` is of the side with this index. */
  const emit = (index: number, own: unknown, other: unknown, key: unknown, meta: Trace): void => {
    context.step = step
    const result = index === 0 ? joiner(own, other, key, meta) : joiner(other, own, key, meta)
    forward(returned(result, step), key, meta)
  }
  const buffers = sides.map((side) => new JoinBuffer(side, graceMs, context))
  const unmatched = sides.map((side, index) => {
    const closed: Forward = (value, key, meta) => emit(index, value, null, key, meta)
    return side.isOuter ? new Unmatched(side, graceMs, context, closed) : undefined
  })

  return sides.map(({ store, beforeMs, afterMs, isOuter }, index): Forward => {
    const values = context.store(store)
    return (value, key, meta) => {
      if (value === null) return
      context.step = step
      if (key === null && isOuter) return emit(index, value, null, key, meta)
      requireKey(key, step)
      const { time, seen } = meta
      if (time + afterMs + graceMs < seen) {
        const times = `the record's time is ${time}, and event time had reached ${seen}`
        return context.refuse({ code: LATE, message: `${times}: its window has closed. Raise the grace` })
      }
      const id = keyText(key)
      const nth = buffers[index]!.add(id, time, value)
      let isMatched = false
      buffers[1 - index]!.between(id, time - beforeMs, time + afterMs, (partnerTime, partnerNth, partner) => {
        isMatched = true
        unmatched[1 - index]?.remove(key, partnerTime, partnerNth)
        // Each result starts from a copy, since a callback may change what it is given.
        emit(index, values.copy(value), partner, key, retimed(meta, Math.max(time, partnerTime)))
      })
      if (!isMatched) unmatched[index]?.add(key, time, nth, value)
    }
  })
}
