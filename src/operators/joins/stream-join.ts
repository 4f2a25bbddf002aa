import { titleOf } from '../../dsl/joins/join.ts'
import type { StreamJoinStep } from '../../dsl/joins/stream-stream.ts'
import { keyPart } from '../../state/key-parts.ts'
import { type Context, type Forward, LATE } from '../context.ts'
import { requireKey, returned } from '../result.ts'
import { retimed, type Trace } from '../trace.ts'
import { JoinBuffer } from './join-buffer.ts'

export function streamJoin(node: StreamJoinStep, context: Context, forward: Forward): Forward[] {
  const { joiner, sides, graceMs } = node
  const step = titleOf(node)

  /** `own` is of the side with this index. */
  const emit = (index: number, own: unknown, other: unknown, key: unknown, meta: Trace): void => {
    context.step = step
    const result = index === 0 ? joiner(own, other, key, meta) : joiner(other, own, key, meta)
    forward(returned(result, step), key, meta)
  }
  const buffers = sides.map(
    (side, index) =>
      new JoinBuffer(side, graceMs, context, (value, key, meta) => emit(index, value, null, key, meta)),
  )

  return sides.map(({ beforeMs, afterMs, isOuter }, index): Forward => {
    const [own, other] = [buffers[index]!, buffers[1 - index]!]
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
      const prefix = keyPart(key)
      const entry = own.add(prefix, time, value)
      let isMatched = false
      for (const partner of other.between(prefix, time - beforeMs, time + afterMs)) {
        isMatched = true
        const partnerTime = other.match(partner)
        // Each result starts from copies, since a callback may change what it is given.
        emit(index, own.read(entry), other.read(partner), key, retimed(meta, Math.max(time, partnerTime)))
      }
      if (!isMatched) own.awaitMatch(entry, time)
    }
  })
}
