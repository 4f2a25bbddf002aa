import { requireCallback, requireName } from './argument.ts'
import type { AggregateStep, Callback, Step } from './graph.ts'
import { type InsertOptions, insertStep, type UpsertOptions, upsertStep } from './sinks.ts'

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
    this.#steps.push(upsertStep(table, options))
  }

  insert<K, V>(table: string, options: InsertOptions<K, V>): void {
    this.#steps.push(insertStep(table, options, this.#nullable))
  }

  #add(step: Step & { next: Step[] }, nullable: boolean): Steps {
    this.#steps.push(step)
    return new Steps(step.next, nullable)
  }
}
