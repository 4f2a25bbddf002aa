import type { Meta } from '../dsl/graph.ts'
import type { Columns, SinkStep } from '../dsl/sinks.ts'
import type { Store } from '../state/store.ts'

/** Hands a record to the next step. A `null` value is a tombstone. */
export type Forward = (value: unknown, key: unknown, meta: Meta) => void

/** Checks a row and adds it to the unit. `key` is a column's value or the key columns; `null` columns delete. */
export type Emit = (key: unknown, columns: Columns | null) => void

/** All that operators see of their task. What they do through it is undone if the unit throws. */
export interface Context {
  /** The step that is running, for the dead letter if it throws. */
  step: string
  store(name: string): Store
  sink(step: SinkStep): Emit
}
