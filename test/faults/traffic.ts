import { TestProducer } from '../support/produce.ts'

/** One record in so many holds a worker's thread for 2 ms, so that a short backlog lasts a while. */
const SLOW_EVERY = 4

/** Writes numbered records for the fold topology, and remembers them for the recount. */
export class Traffic {
  /** The key of record `n` is at index `n`. A record that is never to be read has none. */
  readonly keys: (string | undefined)[] = []
  /** Where each partition ends, counting only what Kafka has confirmed. */
  readonly ends: number[]
  /** Kafka has confirmed every record below this number. */
  confirmed = 0
  readonly #keysOf: string[][] = []
  readonly #keysPerPartition: number
  readonly #connect: () => TestProducer
  #producer: TestProducer

  constructor(brokers: string[], topic: string, partitions: number, keysPerPartition: number) {
    this.ends = Array(partitions).fill(0)
    this.#keysPerPartition = keysPerPartition
    this.#connect = () => new TestProducer(brokers, topic)
    this.#producer = this.#connect()
  }

  /** Sends so many records to each partition. `sleep` is how long each holds a worker's thread. */
  async send(count: number | ((partition: number) => number), sleep?: number): Promise<void> {
    const counts = this.ends.map((_, partition) => (typeof count === 'number' ? count : count(partition)))
    const records = counts.flatMap((length, partition) =>
      Array.from({ length }, (_, index) => {
        const key = this.#keyAt(partition, this.ends[partition]! + index)
        const n = this.keys.push(key) - 1
        return { partition, key, value: JSON.stringify({ n, sleep: sleep ?? (n % SLOW_EVERY ? 0 : 2) }) }
      }),
    )
    await this.#producer.send(records)
    for (const [partition, sent] of counts.entries()) this.ends[partition]! += sent
    this.confirmed = this.keys.length
  }

  /** Leaves the records from number `from` on out of the recount. */
  giveUp(from: number): void {
    this.keys.fill(undefined, from)
  }

  /** Follows a topic that has grown, or has been created anew. */
  followTopic(ends: number[]): void {
    this.#producer.close()
    this.#producer = this.#connect()
    this.ends.splice(0, Infinity, ...ends)
  }

  close(): void {
    this.#producer.close()
  }

  /** Keys take turns, so that a run of records reads back every key of a partition. */
  #keyAt(partition: number, offset: number): string {
    this.#keysOf[partition] ??= Array.from(
      { length: this.#keysPerPartition },
      (_, i) => `key-${partition}-${i}`,
    )
    return this.#keysOf[partition][offset % this.#keysPerPartition]!
  }
}
