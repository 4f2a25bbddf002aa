import type { CallMeta } from '../../../src/index.ts'
import type { Process } from '../world/process.ts'
import type { World } from '../world/world.ts'

export const CONCURRENCY = 4
export const CALL_TIMEOUT_MS = 5000

/** The slow service of a whole run. It checks what it can see of its callers. */
export class FakeService {
  readonly #world: World
  readonly #inputOf = new Map<string, string>()
  readonly #keyOf = new Map<string, string>()

  constructor(world: World) {
    this.#world = world
  }

  /** For one step of one worker. It does not heed the signal, so a call outlives its task. */
  client(process: Process): (input: string, lane: string, meta: CallMeta) => Promise<void> {
    const world = this.#world
    const open = new Set<{ lane: string; until: number }>()
    return async (input, lane, { idempotencyKey }) => {
      if (process.state === 'dead') return
      this.#checkKey(input, idempotencyKey)
      // The worker began to count a little earlier.
      const call = { lane, until: world.timeline.now + CALL_TIMEOUT_MS - 100 }
      const others = [...open].filter(({ until }) => until > world.timeline.now)
      if (others.length >= CONCURRENCY) world.fail(`calls: ${process.name} is over its concurrency`)
      if (others.some((other) => other.lane === lane))
        world.fail(`calls: ${process.name} has two for ${lane}`)
      open.add(call)
      process.mayCrash('crash with a call in flight', 0.01)
      await process.turn(world.latency())
      open.delete(call)
      // Few seeds make calls, and the storm's outages seldom meet one.
      if (world.strikes('service outage', 0.01)) world.begin('service outage', 300)
      if (world.suffers('service outage')) throw Object.assign(new Error('away'), { status: 503 })
      if (world.strikes('call fails', 0.03)) throw new Error('flaky')
    }
  }

  #checkKey(input: string, key: string): void {
    const world = this.#world
    // A failover takes back commits that had accepted records, and they may come in another order.
    if (world.weather.faults.has('ledger failover')) return
    if (this.#inputOf.has(key)) world.count('call made again')
    if ((this.#inputOf.get(key) ?? input) !== input)
      world.fail(`calls: one idempotency key for two inputs, ${input}`)
    if ((this.#keyOf.get(input) ?? key) !== key) world.fail(`calls: two idempotency keys for ${input}`)
    this.#inputOf.set(key, input)
    this.#keyOf.set(input, key)
  }
}
