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
import { encodeBatch } from '../../../src/kafka/record-batch/encode.ts'
import { readBatch } from '../../../src/kafka/record-batch/read.ts'
import { type Append, bytesOf, type PartitionInput } from '../workload/input.ts'
import type { Process } from '../world/process.ts'
import type { World } from '../world/world.ts'

const RETRY_MS = 500

/** One partition on the broker. */
export class Partition {
  readonly input: PartitionInput
  /** `<topic>/<partition>`. */
  readonly name: string
  readonly stored: { batch: Buffer | undefined; next: number }[] = []
  /** Open subscriptions, with the process of each. */
  readonly readers = new Map<Subscription, Process>()
  end = 0

  constructor(input: PartitionInput) {
    this.input = input
    this.name = `${input.topic}/${input.partition}`
  }

  append({ records, next }: Append): void {
    const encoded = records.map(({ key, value }) => ({
      key: bytesOf(key),
      value: bytesOf(value),
      timestamp: 1,
    }))
    const batch = records[0] && encodeBatch(encoded, { baseOffset: records[0].offset })
    this.stored.push({ batch, next })
    this.end = next
    for (const reader of this.readers.keys()) reader.wake()
  }
}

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

  async bounds({ name }: Topic): Promise<Bounds[]> {
    await this.#call()
    return this.#of(name).map(({ end }) => ({ start: 0, end }))
  }

  read(request: ReadRequest, inbox: Inbox): Subscription {
    const partition = this.#of(request.topic.name)[request.partition]!
    let index = partition.stored.filter(({ next }) => next <= request.offset).length
    let isFetching = false
    const lent: Buffer[] = []
    const isOpen = (): boolean => partition.readers.has(subscription)
    const fetch = async (): Promise<void> => {
      isFetching = true
      await this.#process.turn(0)
      while (isOpen() && index < partition.stored.length && inbox.hasRoom()) {
        await this.#process.call()
        while (this.#world.suffers('log outage')) await this.#process.turn(RETRY_MS)
        const fetched = partition.stored.slice(index, index + this.#batchesPerFetch)
        index += fetched.length
        const batches = fetched.flatMap(({ batch }) => (batch ? [lend(batch, lent)] : []))
        if (isOpen()) inbox.push(batches, fetched.at(-1)!.next, partition.end)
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
    partition.readers.set(subscription, this.#process)
    subscription.wake()
    return subscription
  }

  async close(): Promise<void> {}

  #of(topic: string): Partition[] {
    return this.#partitions.filter(({ input }) => input.topic === topic)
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
