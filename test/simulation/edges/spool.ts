import type { Position } from '../../../src/engine/ports/ledger.ts'
import type { ReadRequest } from '../../../src/engine/ports/log.ts'
import type { Spool, SpoolUsage, StageInput } from '../../../src/engine/ports/spool.ts'
import type { Process } from '../world/process.ts'
import type { World } from '../world/world.ts'
import type { Database } from './database.ts'
import type { Volume } from './disks.ts'

const plans = new WeakMap<Volume, StageInput[]>()

/** Keeps the plan and no records. It checks that what the engine asks of a spool could lose none. */
export class FakeSpool implements Spool {
  filling: ReadRequest[] = []
  isDeployed = false
  readonly #world: World
  readonly #process: Process
  readonly #volume: Volume
  readonly #database: Database
  readonly #confirmed = new Map<string, Position>()

  constructor(world: World, process: Process, volume: Volume, database: Database) {
    this.#world = world
    this.#process = process
    this.#volume = volume
    this.#database = database
  }

  get plan(): StageInput[] | undefined {
    return plans.get(this.#volume)
  }

  async keepPlan(plan: StageInput[]): Promise<void> {
    this.isDeployed = true
    plans.set(this.#volume, plan)
    await this.#process.call()
  }

  fill(requests: ReadRequest[]): void {
    for (const { topic, partition, offset } of requests) this.#check(`${topic.name}/${partition}`, offset)
    if (requests.length > 0 && !this.isDeployed) this.#world.count('spooling before a deployment')
    this.filling = requests
  }

  confirm(topic: string, partition: number, position: Position): void {
    this.#check(`${topic}/${partition}`, position.offset)
    this.#confirmed.set(`${topic}/${partition}`, position)
  }

  confirmed(topic: string, partition: number): Position | undefined {
    return this.#confirmed.get(`${topic}/${partition}`)
  }

  usage(): SpoolUsage {
    return { bytes: 0, limit: 0, partitions: [] }
  }

  #check(name: string, offset: number): void {
    const committed = this.#database.peakOffset(name)
    if (offset > committed) this.#world.fail(`spool: ${name} is at ${offset}, and the ledger at ${committed}`)
  }
}
