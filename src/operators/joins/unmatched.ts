import type { JoinSide } from '../../dsl/joins/stream-stream.ts'
import { keyPart, readKeyPart, timePart } from '../../state/key-parts.ts'
import type { Store } from '../../state/store.ts'
import type { Context, Forward } from '../context.ts'
import { retimed } from '../trace.ts'
import { Sweep } from '../windows/sweep.ts'

interface Waiting {
  key: unknown
  value: unknown
  time: number
}

/** The records of an outer side that have no partner yet. `closed` gets each whose window closes so. */
export class Unmatched {
  readonly #store: Store
  readonly #sweep: Sweep<Waiting>

  constructor({ store, afterMs }: JoinSide, graceMs: number, context: Context, closed: Forward) {
    this.#store = context.store(`${store}:unmatched`)
    this.#sweep = new Sweep<Waiting>(context, `${store}:unmatched`, {
      clock: 'idle',
      afterMs: afterMs + graceMs + 1,
      take: (time, id, value) => ({ key: readKeyPart(id, 0).key, value, time }),
      fire: ({ key, value, time }, trace) => closed(value, key, retimed(trace, time)),
    })
  }

  add(key: unknown, time: number, nth: number, value: unknown): void {
    this.#store.put(entryOf(key, time, nth), value)
    this.#sweep.expect(time)
  }

  remove(key: unknown, time: number, nth: number): void {
    const entry = entryOf(key, time, nth)
    if (this.#store.has(entry)) this.#store.put(entry, null)
  }
}

function entryOf(key: unknown, time: number, nth: number): string {
  return timePart(time) + keyPart(key) + timePart(nth)
}
