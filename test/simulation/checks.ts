import type { TaskId } from '../../src/plan/task-id.ts'
import type { Cluster, Instance } from './cluster.ts'
import { offsetOf, type Update } from './edges/database.ts'
import { difference, type Effects } from './workload/compare.ts'
import { type Outcome, outcomesOf } from './workload/model.ts'

/** A worker says about once a second that it is not stuck. */
const SILENCE_MS = 3000

/** Holds what the ledger commits against the model. */
export class Recount {
  readonly #cluster: Cluster
  readonly #outcomes: Map<string, Outcome[]>

  constructor(cluster: Cluster) {
    this.#cluster = cluster
    this.#outcomes = new Map(
      cluster.scenario.inputs.map((input, at) => [cluster.partitions[at].name, outcomesOf(input)]),
    )
    cluster.database.onCommit = (update) => this.#checkCommit(update)
  }

  /** A commit holds the effects of just the records that it moves past, even if a failover loses it later. */
  #checkCommit(update: Update): void {
    const { before, after } = update
    this.#check(after.row.task, offsetOf(before.row), offsetOf(after.row), update)
  }

  /** The tables hold the effects of all input. */
  checkEnd(): void {
    const { journal, tasks } = this.#cluster.database
    for (const task of tasks.keys()) {
      const own = journal.flat().filter(({ after }) => after.row.task === task)
      const writes = own.flatMap((update) => update.writes)
      this.#check(task, 0, Infinity, { writes, deadLetters: own.flatMap((update) => update.deadLetters) })
    }
  }

  #check(task: TaskId, from: number, to: number, effects: Effects): void {
    const { database, world } = this.#cluster
    const [name] = database.readers.entries().find(([, reader]) => reader === task)!
    const outcomes = this.#outcomes.get(name)!.filter(({ offset }) => offset >= from && offset < to)
    const stray = effects.deadLetters.some(({ topic, partition }) => `${topic}/${partition}` !== name)
    const found = stray ? 'a dead letter names another partition' : difference(outcomes, effects)
    if (found) world.fail(`results: for ${name} from offset ${from} to ${to}, ${found}`)
  }
}

/** What keeps these workers from being at rest: all committed and mirrored, and each task with one owner. */
export function unrestOf(
  { world, partitions, database, coordinator, hasPendingCalls }: Cluster,
  live: Instance[],
): string | undefined {
  if (coordinator.isRebalancing || coordinator.members.size !== live.length) return 'the group is not stable'
  for (const { name, end, readers } of partitions) {
    const task = database.readers.get(name)!
    const committed = database.committedOffset(name)
    if (committed !== end) return `${name} is committed up to ${committed} of ${end}`
    const mirrored = coordinator.mirrored.get(name) ?? 0
    if (mirrored !== end) return `${name} is mirrored up to ${mirrored} of ${end}`
    const reading = [...readers.values()].filter(({ state }) => state !== 'dead').map(({ name }) => name)
    const [assigned, holding] = [
      live.filter(({ group }) => group.tasks.includes(task)),
      live.filter(({ disks }) => disks.opened.includes(task)),
    ].map((instances) => instances.map(({ process }) => process.name))
    if (assigned.length !== 1 || `${reading}` !== `${assigned}` || `${holding}` !== `${assigned}`) {
      return `task ${task} is assigned to [${assigned}], read by [${reading}] and open on the disk of [${holding}]`
    }
  }
  if (hasPendingCalls) return 'a call is unfinished'
  const [unpublished] = database.outbox.unpublished()
  if (unpublished) return `the outbox of task ${unpublished.task} is not empty`
  const spooling = live.find(({ spool }) => spool.filling.length > 0)
  if (spooling) return `${spooling.process.name} still spools`
  const silent = live.find(({ group }) => world.timeline.now - group.aliveAt > SILENCE_MS)
  return silent && `${silent.process.name} seems stuck to its group`
}

/** What a worker that has stopped still holds. */
export function leakOf({ partitions }: Cluster, { process, disks }: Instance): string | undefined {
  if (process.timers.size > 0) return 'a timer is still set'
  if (disks.opened.length > 0) return `the disk of task ${disks.opened} is still open`
  const read = partitions.find(({ readers }) => readers.values().some((reader) => reader === process))
  return read && `${read.name} is still read`
}
