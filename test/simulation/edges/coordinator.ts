import type { Offer } from '../../../src/engine/ports/group.ts'
import { type TaskId, taskId } from '../../../src/plan/task-id.ts'
import type { Process } from '../world/process.ts'
import type { World } from '../world/world.ts'

export interface Member {
  readonly process: Process
  offer: Offer
  /** What the present generation gives it. */
  tasks: TaskId[]
  notify(generation: number, tasks: TaskId[]): void
}

/** The broker's side of the group, with an assignor that is sticky, or at times wilful or plain wrong. */
export class Coordinator {
  /** By slot. A worker that restarts on its slot takes the place of the one before. */
  readonly members = new Map<number, Member>()
  /** By `<topic>/<partition>`. */
  readonly mirrored = new Map<string, number>()
  readonly sessionMs: number
  generation = 0
  isRebalancing = false
  readonly #world: World

  constructor(world: World, sessionMs: number) {
    this.#world = world
    this.sessionMs = sessionMs
  }

  add(slot: number, member: Member): void {
    member.tasks = this.members.get(slot)?.tasks ?? []
    this.members.set(slot, member)
    this.rebalance()
  }

  remove(slot: number, member: Member): void {
    if (this.members.get(slot) !== member) return
    this.members.delete(slot)
    this.rebalance()
  }

  /** `spoil` may change the assignment before it is sent. */
  rebalance(spoil?: (members: Member[]) => void): void {
    if (this.isRebalancing) return
    this.isRebalancing = true
    this.#world.timeline.after(this.#world.random.spread(5, 600), () => {
      const members = [...this.members.values()]
      this.isRebalancing = false
      this.generation++
      if (members.length === 0) return
      assignSticky(members)
      spoil?.(members)
      for (const member of members) {
        this.#world.say(`group: ${member.process.name} gets [${member.tasks}]`)
        member.notify(this.generation, [...member.tasks])
      }
    })
  }

  reassign(): void {
    this.rebalance((members) => {
      const tasks = members.flatMap((member) => member.tasks.splice(0))
      for (const task of tasks) this.#world.random.pick(members).tasks.push(task)
      if (members.length > 1) this.#world.count('reassignment')
    })
  }

  /** Both workers are told that the task is theirs, and both have it confirmed, until the next rebalance. */
  assignTwice(): void {
    const { random } = this.#world
    this.rebalance((members) => {
      const task = random.pick(members.flatMap(({ tasks }) => tasks))
      const second = random.pick(members.filter(({ tasks }) => !tasks.includes(task)))
      if (second === undefined) return
      second.tasks.push(task)
      this.#world.count('double assignment')
    })
  }
}

/** A worker may be given a task that it has not offered, and then leaves it alone until it can run it. */
function assignSticky(members: Member[]): void {
  const free = new Set(
    members
      .flatMap(({ offer }) => offer.stages)
      .flatMap(({ id, partitions }) =>
        Array.from({ length: partitions }, (_, partition) => taskId(id, partition)),
      ),
  )
  const quota = Math.ceil(free.size / members.length)
  for (const member of members)
    member.tasks = member.tasks.slice(0, quota).filter((task) => free.delete(task))
  for (const task of free) {
    const open = members
      .filter(({ tasks }) => tasks.length < quota)
      .sort((a, b) => a.tasks.length - b.tasks.length)
    const taker = open.find(({ offer }) => offer.onDisk.includes(task)) ?? open[0]!
    taker.tasks.push(task)
  }
}
