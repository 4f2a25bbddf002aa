import type { Destination } from '../engine/ports/output.ts'
import { systemClock } from '../engine/system-clock.ts'
import { Encoded } from '../engine/write/encoded.ts'
import { BatchBuffer } from '../outbox/batch-buffer.ts'
import { partitionOf } from '../state/partition-of.ts'

const TRANSACTION_BYTES = 8 * 2 ** 20

/** Writes each call's output in one transaction. */
export interface Loader {
  publish(outputs: Buffer[]): Promise<void>
}

/** Sends records to a topic in order. One transaction is under way while the next fills. */
export class TopicLoad {
  /** How many have been added. */
  records = 0
  readonly #to: Destination
  readonly #loader: Loader | undefined
  readonly #buffer = new BatchBuffer(systemClock)
  readonly #key = new Encoded()
  readonly #value = new Encoded()
  #sending: Promise<void> = Promise.resolve()
  #published = 0

  /** With no loader, records are only checked against the topic's limits. */
  constructor(to: Destination, loader?: Loader) {
    this.#to = to
    this.#loader = loader
  }

  get isFull(): boolean {
    return this.#buffer.bytes >= TRANSACTION_BYTES
  }

  /** Throws if the topic would refuse it. Records with no key all go to one partition, which keeps their order. */
  add(key: Buffer | null, value: Buffer): void {
    const keySpan = key && this.#key.of(key)
    const partition = keySpan ? partitionOf(keySpan, this.#to.partitions) : 0
    this.#buffer.stage(this.#to, partition, keySpan, this.#value.of(value), Date.now(), [])
    if (this.#loader) this.#buffer.keep()
    else this.#buffer.undo()
    this.records++
  }

  async flush(): Promise<void> {
    const output = this.#buffer.drain()
    await this.#sending
    if (output === undefined) return
    this.#sending = this.#loader!.publish([output.encoded]).then(() => {
      this.#published += output.records
    })
    // The next flush awaits it, which may be after it has failed.
    this.#sending.catch(() => {})
  }

  async finish(): Promise<void> {
    await this.flush()
    await this.#sending
  }

  /** How many Kafka has confirmed, once nothing is under way. */
  async published(): Promise<number> {
    await this.#sending.catch(() => {})
    return this.#published
  }
}
