import { MillraceError } from '../../error.ts'
import type { Forward } from '../../operators/context.ts'
import { keyText } from '../../state/key.ts'
import type { Store } from '../../state/store.ts'
import type { OpenBatch } from '../open-batch.ts'
import { NO_OFFSET } from '../origin.ts'
import type { Unit } from '../ports/feed.ts'
import type { Header } from '../ports/log.ts'

type Letter = Parameters<Unit['refuse']>[0]

/** Runs a feed's units in its task's open batch. Each item counts as a record, for batch sizes and for floods. */
export class FeedUnits implements Unit {
  /** How many items the feed has ever taken. */
  items: number
  /** How many units have had an effect since the task opened. */
  count = 0
  readonly #name: string
  readonly #batch: OpenBatch
  readonly #store: Store
  readonly #forward: Forward
  #letters: { letter: Letter; index: number }[] = []
  #index = 0
  #hasPut = false

  constructor(name: string, items: number, parts: { batch: OpenBatch; store: Store; forward: Forward }) {
    this.#name = name
    this.items = items
    this.#batch = parts.batch
    this.#store = parts.store
    this.#forward = parts.forward
  }

  /** Keeps all of the work, or throws and keeps none. */
  run<T>(work: (unit: Unit) => T, now: number): T {
    const batch = this.#batch
    this.#letters = []
    this.#index = 0
    this.#hasPut = false
    let result: T
    try {
      result = work(this)
    } catch (error) {
      batch.undo()
      throw error
    }
    const first = batch.records
    const home = { topic: this.#name, topicId: this.#name, partition: 0, timestamp: Math.floor(now) }
    for (const { letter, index } of this.#letters) {
      const { offset, value, ...cause } = letter
      batch.records = first + index
      batch.addDeadLetter({ ...home, offset, key: null, value, headers: [] }, cause)
    }
    batch.keep(undefined)
    batch.records = first + this.#index
    this.items += this.#index
    if (this.#index > 0 || this.#hasPut) this.count++
    return result
  }

  send(value: unknown, key: unknown, time: number, headers: readonly Header[]): void {
    if (key !== null && typeof key !== 'string') {
      throw new MillraceError(
        'KEY_INVALID',
        `the feed's key must give a string or null, and gave a value of type ${typeof key}`,
      )
    }
    this.#forward(value, key, {
      time,
      seen: time,
      topic: this.#name,
      partition: 0,
      offset: NO_OFFSET,
      headers,
    })
    this.#index++
  }

  refuse(letter: Letter): void {
    this.#letters.push({ letter, index: this.#index++ })
  }

  get(key: string): unknown {
    return this.#store.get(keyText(key))
  }

  put(key: string, value: unknown): void {
    this.#store.put(keyText(key), value)
    this.#hasPut = true
  }
}
