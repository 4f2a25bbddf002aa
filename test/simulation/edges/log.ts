import type {
  Bounds,
  Inbox,
  InputBatch,
  Log,
  ReadRequest,
  Subscription,
  Topic,
} from '../../../src/engine/ports/log.ts'
import { Unreachable } from '../../../src/error.ts'
import { readBatch } from '../../../src/kafka/record-batch/read.ts'
import type { Process } from '../world/process.ts'
import type { World } from '../world/world.ts'
import type { Partition } from './partition.ts'

const RETRY_MS = 500

/** One worker's view of the partitions. */
export class FakeLog implements Log {
  readonly #world: World
  readonly #process: Process
  readonly #partitions: Partition[]
  readonly #batchesPerFetch: number

  constructor(world: World, process: Process, partitions: Partition[], batchesPerFetch: number) {
    this.#world = world
    this.#process = process
    this.#partitions = partitions
    this.#batchesPerFetch = batchesPerFetch
  }

  async describe(name: string): Promise<Topic> {
    await this.#call()
    return { name, cluster: 'simulated', id: name, partitions: this.#of(name).length }
  }

  async bounds({ name }: Topic, withOpen = false): Promise<Bounds[]> {
    await this.#call()
    return this.#of(name).map(({ start, end, highest }) => ({ start, end: withOpen ? highest : end }))
  }

  read(request: ReadRequest, inbox: Inbox): Subscription {
    const partition = this.#of(request.topic.name)[request.partition]!
    let index = partition.stored.filter(({ next }) => next <= request.offset).length
    let isFetching = false
    let hasFetched = false
    const lent: Buffer[] = []
    const isOpen = (): boolean => partition.readers.has(subscription)
    const fetch = async (): Promise<void> => {
      isFetching = true
      await this.#process.turn(0)
      while (isOpen() && (index < partition.stored.length || !hasFetched) && inbox.hasRoom()) {
        await this.#process.call()
        while (this.#world.suffers('log outage')) await this.#process.turn(RETRY_MS)
        const fetched = partition.stored.slice(index, index + this.#batchesPerFetch)
        index += fetched.length
        const batches = fetched.flatMap(({ batch }) => (batch ? [lend(batch, lent)] : []))
        hasFetched = true
        if (isOpen()) inbox.push(batches, fetched.at(-1)?.next ?? request.offset, partition.end)
      }
      isFetching = false
    }
    const subscription: Subscription = {
      wake: () => {
        if (!isFetching) this.#world.spawn(fetch())
      },
      close: () => partition.readers.delete(subscription),
    }
    if (request.offset > partition.end) this.#world.fail(`P3: ${partition.name} is read from past its end`)
    if (request.offset < partition.start)
      this.#world.halt('OFFSET_OUT_OF_RANGE', `${partition.name} has been purged`)
    partition.readers.set(subscription, this.#process)
    subscription.wake()
    return subscription
  }

  async close(): Promise<void> {}

  #of(topic: string): Partition[] {
    return this.#partitions.filter((partition) => partition.topic === topic)
  }

  async #call(): Promise<void> {
    await this.#process.call()
    if (this.#world.suffers('log outage'))
      throw new Unreachable('KAFKA_UNREACHABLE', 'Kafka is not available')
  }
}

/** A copy that is overwritten once it or a later one is released, so that any use after that shows. */
function lend(stored: Buffer, lent: Buffer[]): InputBatch {
  const bytes = Buffer.from(stored)
  lent.push(bytes)
  const release = (): void => {
    for (const freed of lent.splice(0, lent.indexOf(bytes) + 1)) freed.fill(0xff)
  }
  return Object.assign(readBatch(bytes), { release })
}
