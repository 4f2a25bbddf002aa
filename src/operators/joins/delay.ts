import type { Meta } from '../../dsl/graph.ts'
import type { DelayStep } from '../../dsl/joins/stream-table.ts'
import { keyPart, timePart } from '../../state/key-parts.ts'
import type { Context, Forward } from '../context.ts'
import { Sweep } from '../windows/sweep.ts'

const NEXT_TICKET = 'next'

interface Held {
  key: unknown
  value: unknown
  meta: Meta
}

/** Records of one time and key leave in the order in which they came. */
export function delay({ name, delayMs }: DelayStep, context: Context, forward: Forward): Forward {
  const step = `grace of ${name}`
  const store = context.store(name)
  const tickets = context.store(`${name}:tickets`)
  const sweep = new Sweep<Held>(context, name, {
    clock: 'idle',
    afterMs: delayMs,
    take: (_time, _id, held) => held as Held,
    fire: ({ key, value, meta }, { seen }) => forward(value, key, { ...meta, seen }),
  })
  return (value, key, meta) => {
    if (value === null) return
    const { time, topic, partition, offset, seen } = meta
    if (time + delayMs <= seen) return forward(value, key, meta)
    context.step = step
    const ticket = (tickets.get(NEXT_TICKET) as number | null) ?? 0
    tickets.put(NEXT_TICKET, ticket + 1)
    const held: Held = { key, value, meta: { time, topic, partition, offset, headers: meta.headers } }
    store.put(timePart(time) + keyPart(key) + timePart(ticket), held)
    sweep.expect(time)
  }
}
