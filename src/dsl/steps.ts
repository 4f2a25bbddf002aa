import { requireCallback, requireName, requireOptions, requireText } from './argument.ts'
import type { AggregateStep, Callback, Columns, InsertStep, Step, UpsertStep } from './graph.ts'

/** How records become rows that replace earlier rows of the same key. */
export interface UpsertOptions<K, V> {
  /** The column that takes the record's key, or a function from the key to the key columns. */
  key: string | ((key: K) => Columns)
  /** The other columns. One that is left out takes its default in a new row, and keeps its value in an old one. */
  row: Callback<V, K, Columns>
}

/** How records become new rows. */
export interface InsertOptions<K, V> {
  row: Callback<V, K, Columns>
}

// The graph holds callbacks without their types: the builders have already matched them up.
type Untyped = Callback<unknown, unknown, unknown>

/** A place in the graph. Each method adds a step there, and returns the place after it. */
export class Steps {
  readonly #steps: Step[]
  readonly #nullable: boolean

  constructor(steps: Step[], nullable: boolean) {
    this.#steps = steps
    this.#nullable = nullable
  }

  filter<K, V>(predicate: Callback<V, K, unknown>, ofTable: boolean): Steps {
    requireCallback(predicate, 'the test of filter')
    const nullable = this.#nullable
    return this.#add(
      { kind: 'filter', predicate: predicate as Untyped, nullable, ofTable, next: [] },
      nullable,
    )
  }

  mapValues<K, V>(map: Callback<V, K, unknown>): Steps {
    requireCallback(map, 'the callback of mapValues')
    return this.#add({ kind: 'mapValues', map: map as Untyped, nullable: this.#nullable, next: [] }, false)
  }

  aggregate(kind: AggregateStep['kind'], name: string, initial: () => unknown, add: unknown): Steps {
    requireName(name, `the first argument of ${kind}, which names its state,`)
    requireCallback(initial, `the initial value of ${name}`)
    requireCallback(add, `the adder of ${name}`)
    return this.#add({ kind, name, initial, add: add as AggregateStep['add'], next: [] }, false)
  }

  upsert<K, V>(table: string, options: UpsertOptions<K, V>): void {
    requireSink('upsert', table, options, ['key', 'row'])
    const { key, row } = options
    if (typeof key === 'function') requireCallback(key, `the key of upsert into ${table}`)
    else requireText(key, `the key column of upsert into ${table}`)
    this.#steps.push({ kind: 'upsert', table, key, row } as UpsertStep)
  }

  insert<K, V>(table: string, options: InsertOptions<K, V>): void {
    requireSink('insert', table, options, ['row'])
    this.#steps.push({ kind: 'insert', table, row: options.row, nullable: this.#nullable } as InsertStep)
  }

  #add(step: Step & { next: Step[] }, nullable: boolean): Steps {
    this.#steps.push(step)
    return new Steps(step.next, nullable)
  }
}

function requireSink(kind: string, table: string, options: { row: unknown }, known: string[]): void {
  requireText(table, `the table of ${kind}`)
  requireOptions(options, known, `${kind} into ${table}`)
  requireCallback(options.row, `the row of ${kind} into ${table}`)
}
