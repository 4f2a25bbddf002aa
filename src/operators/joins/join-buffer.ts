import type { JoinSide } from '../../dsl/joins/stream-stream.ts'
import { readKeyPart, readTimePart, TIME_PART_LENGTH, timePart } from '../../state/key-parts.ts'
import type { Store } from '../../state/store.ts'
import type { Context, Forward } from '../context.ts'
import { retimed } from '../trace.ts'
import { Sweep } from '../windows/sweep.ts'

const FIRST = timePart(0)

interface Unmatched {
  key: unknown
  value: unknown
  time: number
}

/** The records of one side of a stream join. An entry is a key's part, a time, and a number among those of that time. */
export class JoinBuffer {
  readonly #store: Store
  readonly #unmatched: Sweep<Unmatched> | undefined
  readonly #expiry: Sweep<null>

  /** `unmatched` gets each record of an outer side whose window closes without a partner. */
  constructor(
    { store, beforeMs, afterMs, isOuter }: JoinSide,
    graceMs: number,
    context: Context,
    unmatched: Forward,
  ) {
    this.#store = context.store(store)
    const closesAfterMs = afterMs + graceMs + 1
    // This agenda comes first, so that it has its turn first when the two are due together.
    if (isOuter) {
      this.#unmatched = new Sweep<Unmatched>(context, `${store}:unmatched`, {
        clock: 'idle',
        afterMs: closesAfterMs,
        take: (time, entry) => ({ key: readKeyPart(entry, 0).key, value: this.read(entry), time }),
        fire: ({ key, value, time }, trace) => unmatched(value, key, retimed(trace, time)),
      })
    }
    // A record is kept until the window of its latest possible partner has closed.
    this.#expiry = new Sweep(context, `${store}:expiry`, {
      clock: 'event',
      afterMs: closesAfterMs + beforeMs,
      take: (_, entry) => {
        this.#store.put(entry, null)
        return null
      },
      fire() {},
    })
  }

  /** Gives the record's entry. */
  add(prefix: string, time: number, value: unknown): string {
    const start = prefix + timePart(time)
    let entry = start + FIRST
    if (this.#store.has(entry)) {
      const last = this.#store.lastKey(start, prefix + timePart(time + 1))!
      entry = start + timePart(readTimePart(last, start.length) + 1)
    }
    this.#store.put(entry, value)
    this.#expiry.add(time, entry)
    return entry
  }

  /** Both times are included. */
  between(prefix: string, from: number, to: number): Iterable<string> {
    return this.#store.keys(prefix + timePart(from), prefix + timePart(to + 1))
  }

  read(entry: string): unknown {
    return this.#store.get(entry)
  }

  awaitMatch(entry: string, time: number): void {
    this.#unmatched?.add(time, entry)
  }

  /** Notes that the entry has a partner, and gives its time. */
  match(entry: string): number {
    const time = readTimePart(entry, entry.length - 2 * TIME_PART_LENGTH)
    this.#unmatched?.remove(time, entry)
    return time
  }
}
