import { readTimePart, TIME_PART_LENGTH, timePart } from '../../state/key-parts.ts'
import type { Store } from '../../state/store.ts'
import type { Agenda } from '../agenda.ts'
import type { Context } from '../context.ts'

export interface SweepRules<Item> extends Pick<Agenda<Item>, 'clock' | 'fire'> {
  /** How long after its time an entry is due. It is not stored, so a deploy may change it. */
  afterMs: number
  /** Gets an entry that has just been removed, and is bound as `Agenda.take` is. */
  take(time: number, id: string, value: unknown, stamp: number): Item
}

/** An agenda over an ordered store of the same name, whose keys are a time and then an id. */
export class Sweep<Item> implements Agenda<Item> {
  readonly name: string
  readonly clock: Agenda['clock']
  readonly fire: Agenda<Item>['fire']
  notBefore = -Infinity
  readonly #rules: SweepRules<Item>
  readonly #store: Store
  #first: string | undefined

  constructor(context: Context, name: string, rules: SweepRules<Item>) {
    this.name = name
    this.clock = rules.clock
    this.fire = rules.fire
    this.#rules = rules
    this.#store = context.store(name)
    context.schedule(this)
  }

  add(time: number, id: string): void {
    this.#store.put(timePart(time) + id, true)
    this.expect(time)
  }

  remove(time: number, id: string): void {
    this.#store.put(timePart(time) + id, null)
  }

  /** For a caller that writes the store itself. */
  expect(time: number): void {
    const due = time + this.#rules.afterMs
    if (due < this.notBefore) this.notBefore = due
  }

  refresh(): void {
    const { afterMs } = this.#rules
    this.#first = this.#store.firstKey(timePart(this.notBefore - afterMs), undefined)
    this.notBefore = this.#first === undefined ? Infinity : readTimePart(this.#first, 0) + afterMs
  }

  take(): Item {
    const key = this.#first!
    const value = this.#store.get(key)
    const stamp = this.#store.lastTime
    this.#store.put(key, null)
    return this.#rules.take(readTimePart(key, 0), key.slice(TIME_PART_LENGTH), value, stamp)
  }
}
