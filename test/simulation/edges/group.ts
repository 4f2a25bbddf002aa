import { isDeepStrictEqual } from 'node:util'
import type { Group, MirroredOffset, Offer } from '../../../src/engine/ports/group.ts'
import { Unreachable } from '../../../src/error.ts'
import type { TaskId } from '../../../src/plan/task-id.ts'
import type { Process } from '../world/process.ts'
import type { World } from '../world/world.ts'
import type { Coordinator, Member } from './coordinator.ts'
import type { Database } from './database.ts'

const RETRY_MS = 500
const TIMEOUT_MS = 10_000

/** One worker's membership. It is dropped if it is dead or frozen for a session, and joins again on waking. */
export class FakeGroup implements Group, Member {
  readonly process: Process
  offer: Offer = { stages: [], running: [], onDisk: [], onlyCopies: [] }
  tasks: TaskId[] = []
  /** When the worker last said that it is not stuck. */
  aliveAt = 0
  readonly #world: World
  readonly #slot: number
  readonly #coordinator: Coordinator
  readonly #database: Database
  #assigned: ((tasks: TaskId[]) => void) | undefined
  #generation = -1

  constructor(world: World, process: Process, slot: number, coordinator: Coordinator, database: Database) {
    this.#world = world
    this.process = process
    this.#slot = slot
    this.#coordinator = coordinator
    this.#database = database
    process.onDeath.add(() => this.#expire())
    process.onFreeze.add((ms) => {
      if (ms <= coordinator.sessionMs) return
      this.#expire()
      process.after(ms, () => this.#rejoin())
    })
  }

  join(offer: Offer, assigned: (tasks: TaskId[]) => void): void {
    this.offer = offer
    this.#assigned = assigned
    this.#world.spawn(this.#enter())
  }

  update(offer: Offer): void {
    const hasOtherStages = !isDeepStrictEqual(offer.stages, this.offer.stages)
    this.offer = offer
    if (hasOtherStages && this.#coordinator.members.get(this.#slot) === this) this.#coordinator.rebalance()
  }

  alive(): void {
    this.aliveAt = this.#world.timeline.now
  }

  notify(generation: number, tasks: TaskId[]): void {
    this.process.after(this.#world.latency(), () => {
      if (generation <= this.#generation) return
      this.#generation = generation
      this.#assigned?.(tasks)
    })
  }

  confirm(task: TaskId): Promise<boolean> {
    return this.#ask(() => this.#isCurrent() && this.tasks.includes(task))
  }

  mirror(offsets: MirroredOffset[]): Promise<boolean> {
    const named = offsets.map(({ topic, partition, offset }) => [`${topic}/${partition}`, offset] as const)
    for (const [name, offset] of named) {
      const confirmed = this.#database.peakOffset(name)
      if (offset > confirmed)
        this.#world.fail(`mirror: ${name} is at ${offset}, and the ledger at ${confirmed}`)
    }
    return this.#ask(() => {
      const isTaken = this.#assigned ? this.#isCurrent() : this.#coordinator.members.size === 0
      if (isTaken) for (const [name, offset] of named) this.#coordinator.mirrored.set(name, offset)
      return isTaken
    })
  }

  async mirrored(topic: string): Promise<MirroredOffset[]> {
    await this.process.call()
    if (this.#world.suffers('group outage'))
      throw new Unreachable('KAFKA_UNREACHABLE', 'Kafka is not available')
    return [...this.#coordinator.mirrored]
      .filter(([name]) => name.startsWith(`${topic}/`))
      .map(([name, offset]) => ({ topic, partition: Number(name.split('/')[1]), offset }))
  }

  hasOthers(): Promise<boolean> {
    return this.#ask(() => this.#coordinator.members.keys().some((slot) => slot !== this.#slot))
  }

  async leave(): Promise<void> {
    this.#assigned = undefined
    const hasLeft = await this.#ask(() => {
      this.#coordinator.remove(this.#slot, this)
      return true
    })
    if (!hasLeft) this.#expire()
  }

  async close(): Promise<void> {}

  #isCurrent(): boolean {
    const { members, generation, isRebalancing } = this.#coordinator
    return members.get(this.#slot) === this && generation === this.#generation && !isRebalancing
  }

  async #ask(answer: () => boolean): Promise<boolean> {
    await this.process.call()
    const isDown = this.#world.suffers('group outage')
    const yes = !isDown && answer()
    await this.process.turn(isDown ? this.#world.random.spread(1, TIMEOUT_MS) : this.#world.latency())
    return yes && !this.#world.strikes('lost reply', 0.01)
  }

  async #enter(): Promise<void> {
    await this.process.call()
    while (this.#world.suffers('group outage')) await this.process.turn(RETRY_MS)
    if (this.#assigned) this.#coordinator.add(this.#slot, this)
  }

  #expire(): void {
    this.#world.timeline.after(this.#coordinator.sessionMs, () => this.#coordinator.remove(this.#slot, this))
  }

  #rejoin(): void {
    const others = [...this.#coordinator.members.values()]
    if (others.some(({ tasks }) => tasks.some((task) => this.tasks.includes(task)))) {
      this.#world.count('frozen owner wakes after a takeover')
    }
    this.#generation = this.#coordinator.generation
    this.#assigned?.([])
    this.#world.spawn(this.#enter())
  }
}
