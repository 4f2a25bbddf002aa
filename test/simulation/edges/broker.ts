import type { AddressedBatch } from '../../../src/outbox/encoded-output.ts'
import type { TaskId } from '../../../src/plan/task-id.ts'
import type { CommitId } from '../../../src/state/commit-id.ts'
import type { World } from '../world/world.ts'
import { Partition } from './partition.ts'

const TRANSACTION_TIMEOUT_MS = 15_000

/** What the broker knows of one transactional id. */
interface Identity {
  epoch: number
  marker: CommitId | undefined
  /** The partitions that the open transaction has written. */
  open: Set<Partition> | undefined
}

/** The topics that all workers share, and the coordinator of their transactions. */
export class Broker {
  /** Those that the application reads: its input, and then its repartition topics. */
  readonly read: Partition[] = []
  /** Those that it only writes. */
  readonly written: Partition[] = []
  readonly #world: World
  readonly #identities = new Map<TaskId, Identity>()

  constructor(world: World) {
    this.#world = world
  }

  partitionsOf(topic: string): Partition[] {
    return [...this.read, ...this.written].filter((partition) => partition.topic === topic)
  }

  ensure(among: Partition[], topic: string, length: number): void {
    if (this.partitionsOf(topic).length > 0) return
    among.push(...Array.from({ length }, (_, partition) => new Partition(topic, partition)))
  }

  /** Fences the id's earlier producers, aborts their open transaction, and gives the new epoch. */
  initialise(task: TaskId): number {
    const identity = this.#identities.get(task) ?? { epoch: 0, marker: undefined, open: undefined }
    this.#identities.set(task, identity)
    this.#fence(identity)
    return identity.epoch
  }

  markerOf(task: TaskId): CommitId | undefined {
    return this.#identities.get(task)!.marker
  }

  isCurrent(task: TaskId, epoch: number): boolean {
    return this.#identities.get(task)!.epoch === epoch
  }

  write(task: TaskId, { topic, partition, batch }: AddressedBatch): void {
    const identity = this.#identities.get(task)!
    const target = this.partitionsOf(topic)[partition]
    if (identity.open === undefined) {
      const opened = new Set<Partition>()
      identity.open = opened
      this.#world.timeline.after(
        TRANSACTION_TIMEOUT_MS,
        () => identity.open === opened && this.#fence(identity),
      )
    }
    identity.open.add(target)
    target.write(identity.open, batch)
  }

  commit(task: TaskId, marker: CommitId): void {
    const identity = this.#identities.get(task)!
    this.#world.say(`broker: ${task} is published up to ${marker}`)
    identity.marker = marker
    this.#end(identity, true)
  }

  #fence(identity: Identity): void {
    identity.epoch++
    if (identity.open) this.#world.count('Kafka transaction aborted')
    this.#end(identity, false)
  }

  #end(identity: Identity, isCommitted: boolean): void {
    const { open } = identity
    identity.open = undefined
    for (const partition of open ?? []) partition.mark(open!, isCommitted)
  }
}
