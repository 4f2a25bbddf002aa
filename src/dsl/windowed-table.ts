import type { Keys, Place } from './place.ts'
import { addMap } from './stateless.ts'
import { Stream } from './stream.ts'
import { Table } from './table.ts'
import type { Windowed } from './window-kinds.ts'
import { finalDelayOf, type WindowStep } from './window-step.ts'

/** A window's total, and whether the window has closed. */
export interface Flagged<T> {
  value: T
  isFinal: boolean
}

/** The total `T` of each key and window, updated with every record `V`. */
export interface WindowedTable<K, T, V> extends Table<Windowed<K>, T> {
  /** Each total once, when its window closes. */
  finals(): Table<Windowed<K>, T>
  /**
   * Every update, and the total once more when its window closes.
   *
   * @example counts.withFinalFlag().upsert('counts', { key, row: ({ value, isFinal }) => ({ n: value, is_final: isFinal }) })
   */
  withFinalFlag(): Table<Windowed<K>, Flagged<T>>
  /** Each late record, once for each window that it missed. Unless a step takes these, they are dead letters. */
  late(): Stream<Windowed<K>, V>
}

/** Not a subclass: Table's module imports this one by way of Stream, and may not have run yet. */
export function windowedTable<K, T, V>(from: Place, step: WindowStep): WindowedTable<K, T, V> {
  // A window's key stays in the partition that its record's key chose.
  const keys: Keys = { name: `windowed ${from.traits.keys.name}`, format: undefined, areScattered: false }
  const updates = from.add(step, { keys, nullable: false })
  const [finals, late] = step.branches
  const closed = (): Place => {
    const delayMs = finalDelayOf(step)
    step.time = { waits: true, spanMs: delayMs - from.traits.delayMs }
    return updates.at(finals, { delayMs })
  }
  const flagged = (place: Place, isFinal: boolean): Place =>
    addMap(place, 'mapValues', (value: T): Flagged<T> => ({ value, isFinal }))
  return Object.assign(new Table<Windowed<K>, T>(updates), {
    finals: () => new Table<Windowed<K>, T>(closed()),
    withFinalFlag: () =>
      new Table<Windowed<K>, Flagged<T>>(flagged(updates, false).merge(flagged(closed(), true))),
    late: () => new Stream<Windowed<K>, V>(updates.at(late)),
  })
}
