import type { MapAsyncStep } from '../../dsl/map-async.ts'
import type { Halt } from '../../error.ts'
import type { Signs } from '../../pressure/condition.ts'
import type { CallFigures } from './figures.ts'
import { Pool, type PoolHost } from './pool.ts'

/** A worker's pools: one for each `mapAsync` that has run on it. */
export class Pools {
  readonly #host: PoolHost
  readonly #pools = new Map<string, Pool>()

  constructor(host: PoolHost) {
    this.#host = host
  }

  get figures(): CallFigures[] {
    return Array.from(this.#pools.values(), (pool) => pool.figures)
  }

  get signs(): Pick<Signs, 'servicePause' | 'serviceStrain'> {
    const pools = [...this.#pools.values()]
    return {
      servicePause: pools.map(({ pause }) => pause).find(Boolean),
      serviceStrain: pools.map(({ strain }) => strain).find(Boolean),
    }
  }

  get undecided(): Halt | undefined {
    return Array.from(this.#pools.values(), ({ undecided }) => undecided).find(Boolean)
  }

  of(step: MapAsyncStep, partitions: number): Pool {
    if (!this.#pools.has(step.name)) this.#pools.set(step.name, new Pool(step, partitions, this.#host))
    return this.#pools.get(step.name)!
  }
}
