import type { Held, SuppressStep } from '../dsl/suppress.ts'
import { keyText } from '../state/key.ts'
import { keyOf } from '../state/key-of.ts'
import type { Agenda } from './agenda.ts'
import type { Context, Forward } from './context.ts'
import { retimed } from './trace.ts'
import { Sweep } from './windows/sweep.ts'

interface Update {
  key: unknown
  value: unknown
  time: number
}

export function suppress({ name, limitMs }: SuppressStep, context: Context, forward: Forward): Forward {
  const step = `suppress ${name}`
  const store = context.store(name)
  const release = (id: string): Update => {
    const [, value] = store.get(id) as Held
    const time = store.lastTime
    store.put(id, null)
    return { key: keyOf(id), value, time }
  }
  const fire: Agenda<Update>['fire'] = ({ key, value, time }, trace) =>
    forward(value, key, retimed(trace, time))
  const dues = new Sweep(context, `${name}:due`, {
    clock: 'idle',
    afterMs: 0,
    take: (_, id) => release(id),
    fire,
  })

  return (value, key, meta) => {
    context.step = step
    const id = keyText(key)
    let due = (store.get(id) as Held | null)?.[0]
    // Behind a repartition the task's time may lag, and which updates are joined must not depend on that.
    if (due !== undefined && due <= meta.seen) {
      dues.remove(due, id)
      fire(release(id), meta)
      context.step = step
      due = undefined
    }
    if (due === undefined) {
      due = meta.time + limitMs
      dues.add(due, id)
    }
    store.put(id, [due, value], meta.time)
  }
}
