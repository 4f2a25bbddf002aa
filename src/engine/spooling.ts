import { parseTaskId, type TaskId, taskId } from '../plan/task-id.ts'
import { type Deployment, measureTopic } from './deployment.ts'
import type { Edges } from './edges.ts'
import type { Offer } from './ports/group.ts'
import type { Position, TaskRow } from './ports/ledger.ts'
import type { ReadRequest } from './ports/log.ts'
import type { PartitionUsage, Spool, StageInput } from './ports/spool.ts'

export interface Holding {
  task: TaskId
  topic: string
  partition: number
  oldest: NonNullable<PartitionUsage['oldest']>
}

/** Tells a worker's spool what to fill and what is committed, and learns what it alone holds. */
export class Spooling {
  /** The tasks whose next record is in this spool, and no longer in the log. */
  onlyCopies: TaskId[] = []
  readonly #spool: Spool
  readonly #edges: Edges
  /** Tasks whose position this worker has had from the ledger. For any other, the spool's may be old. */
  readonly #heard = new Set<TaskId>()
  /** By topic, then by partition. Each is asked for once in a stall. */
  readonly #mirrored = new Map<string, Map<number, number>>()
  #isFilling = false

  constructor(spool: Spool, edges: Edges) {
    this.#spool = spool
    this.#edges = edges
  }

  /** The stages of the last deployment in this slot. There are none in a new one. */
  get stages(): Offer['stages'] {
    const plan = this.#spool.plan ?? []
    return Array.from(
      Map.groupBy(plan, ({ stage }) => stage),
      ([id, inputs]) => ({
        id,
        topics: inputs.map(({ topic }) => topic.name),
        partitions: Math.max(...inputs.map(({ topic }) => topic.partitions)),
      }),
    )
  }

  /** The tasks for which the spool has records that are not known to be committed. */
  holdings(): Holding[] {
    const stages = new Map(this.#spool.plan?.map(({ stage, topic }) => [topic.name, stage]))
    return this.#spool.usage().partitions.flatMap(({ topic, partition, oldest }) => {
      const stage = stages.get(topic)
      return stage === undefined || !oldest
        ? []
        : [{ task: taskId(stage, partition), topic, partition, oldest }]
    })
  }

  /** Keeps what a later worker in this slot needs if it starts while the ledger is away. */
  async deployed({ stages, extents }: Deployment): Promise<void> {
    // Repartition topics lose nothing to retention, so only sources are spooled.
    const inputs = stages.flatMap(({ plan, inputs }) =>
      inputs
        .filter(({ source }) => source)
        .map(({ topic: name }) => {
          const { topic } = extents.get(name)!
          const fixedPartitions = plan.stores.length > 0
          const partitions = fixedPartitions ? plan.partitions : topic.partitions
          return { stage: plan.id, topic: { ...topic, partitions }, fixedPartitions }
        }),
    )
    await this.#spool.keepPlan(inputs)
    if (this.holdings().length === 0) return
    // So that the group hears of the only copies before it gives their tasks to a worker that must halt.
    for (const row of await this.#edges.ledger.rows()) this.confirm(row)
    await this.findOnlyCopies()
  }

  confirm({ task, positions }: TaskRow): void {
    const { partition } = parseTaskId(task)
    for (const topic in positions) this.#spool.confirm(topic, partition, positions[topic]!)
    this.#heard.add(task)
  }

  /** Spools the input of just these tasks. */
  async fill(tasks: TaskId[]): Promise<void> {
    const requests: ReadRequest[] = []
    const inputs = Map.groupBy(this.#spool.plan ?? [], ({ stage }) => stage)
    const firstHeld = new Map(
      this.holdings().map((held) => [`${held.topic}/${held.partition}`, held.oldest.offset]),
    )
    for (const task of tasks) {
      const { stage, partition } = parseTaskId(task)
      for (const input of inputs.get(stage) ?? []) {
        if (partition >= input.topic.partitions) continue
        const confirmed = this.#heard.has(task)
          ? this.#spool.confirmed(input.topic.name, partition)
          : undefined
        const first = firstHeld.get(`${input.topic.name}/${partition}`)
        requests.push(
          confirmed
            ? fromLedger(input, partition, confirmed)
            : await this.#fromMirror(input, partition, first),
        )
      }
    }
    this.#fill(requests)
  }

  /**
   * For a worker that knows no plan, and so can be given no tasks. Any member of the group spools its own,
   * so this spools only while there is none: every partition that the application has read before.
   */
  async fillWithoutPlan(topics: string[]): Promise<void> {
    const { group, log } = this.#edges
    const requests: ReadRequest[] = []
    for (const name of (await group.hasOthers()) ? [] : topics) {
      const topic = await log.describe(name)
      for (const [partition, offset] of await this.#mirroredOffsets(name)) {
        requests.push({ topic, partition, offset, fixedPartitions: false })
      }
    }
    this.#fill(requests)
  }

  /** Brings `onlyCopies` up to date. With nothing spooled, it asks no server. */
  async findOnlyCopies(): Promise<void> {
    const found: TaskId[] = []
    for (const [name, holdings] of Map.groupBy(this.holdings(), ({ topic }) => topic)) {
      const { topic, bounds } = await measureTopic(this.#edges.log, name)
      for (const { task, partition, oldest } of holdings) {
        const confirmed = this.#spool.confirmed(name, partition)
        const isNext = confirmed?.id === oldest.id && confirmed.offset >= oldest.offset
        if (isNext && (topic.id !== oldest.id || confirmed.offset < (bounds[partition]?.start ?? 0)))
          found.push(task)
      }
    }
    this.onlyCopies = [...new Set(found)]
  }

  /** Anyone can set a group's offsets, so the mirror never moves the ack pointer, nor skips what is spooled. */
  async #fromMirror(
    input: StageInput,
    partition: number,
    firstHeld: number | undefined,
  ): Promise<ReadRequest> {
    const { topic, fixedPartitions } = input
    const pointer = this.#spool.confirmed(topic.name, partition)
    const mirrored = (await this.#mirroredOffsets(topic.name)).get(partition) ?? 0
    const offset = Math.max(
      pointer?.id === topic.id ? pointer.offset : 0,
      Math.min(mirrored, firstHeld ?? Infinity),
    )
    return { topic, partition, offset, fixedPartitions }
  }

  async #mirroredOffsets(topic: string): Promise<Map<number, number>> {
    if (!this.#mirrored.has(topic)) {
      const offsets = await this.#edges.group.mirrored(topic)
      this.#mirrored.set(topic, new Map(offsets.map(({ partition, offset }) => [partition, offset])))
    }
    return this.#mirrored.get(topic)!
  }

  #fill(requests: ReadRequest[]): void {
    const isFilling = requests.length > 0
    if (!isFilling) this.#mirrored.clear()
    if (!isFilling && !this.#isFilling) return
    this.#spool.fill(requests)
    if (isFilling === this.#isFilling) return
    this.#isFilling = isFilling
    const message = isFilling ? 'spooling input to disk until it can be committed' : 'spooling has stopped'
    this.#edges.logger.info({ partitions: requests.length, bytes: this.#spool.usage().bytes }, message)
  }
}

function fromLedger(
  { topic, fixedPartitions }: StageInput,
  partition: number,
  position: Position,
): ReadRequest {
  const { cluster, id, offset } = position
  return { topic: { ...topic, cluster, id }, partition, offset, fixedPartitions }
}
