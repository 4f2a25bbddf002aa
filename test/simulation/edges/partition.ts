import type { Subscription } from '../../../src/engine/ports/log.ts'
import { encodeBatch } from '../../../src/kafka/record-batch/encode.ts'
import { readBatch } from '../../../src/kafka/record-batch/read.ts'
import { rebased } from '../../../src/kafka/record-batch/rebase.ts'
import { type Append, bytesOf, timeOf } from '../workload/input.ts'
import type { Process } from '../world/process.ts'

/** A marker or an aborted batch has only its offsets. */
interface Stored {
  batch: Buffer | undefined
  next: number
}

/** One partition on the broker, as a read-committed reader sees it. */
export class Partition {
  readonly topic: string
  /** `<topic>/<partition>`. */
  readonly name: string
  readonly stored: Stored[] = []
  /** Open subscriptions, with the process of each. */
  readonly readers = new Map<Subscription, Process>()
  start = 0
  end = 0
  /** From the first batch of an open transaction on, nothing can be read. */
  readonly #unstable: (Stored & { open: object | undefined })[] = []

  constructor(topic: string, partition: number) {
    this.topic = topic
    this.name = `${topic}/${partition}`
  }

  append({ records, next }: Append): void {
    const encoded = records.map(({ key, value, offset }) => ({
      key: bytesOf(key),
      value: bytesOf(value),
      timestamp: timeOf(offset),
    }))
    this.#show({ batch: records[0] && encodeBatch(encoded, { baseOffset: records[0].offset }), next })
  }

  write(transaction: object, unplaced: Buffer): void {
    const batch = rebased(unplaced, this.highest)
    this.#unstable.push({ batch, next: readBatch(batch).nextOffset, open: transaction })
  }

  /** Writes the marker that ends a transaction. */
  mark(transaction: object, isCommitted: boolean): void {
    const unstable = this.#unstable
    for (const entry of unstable.filter(({ open }) => open === transaction)) {
      entry.open = undefined
      if (!isCommitted) entry.batch = undefined
    }
    unstable.push({ batch: undefined, next: this.highest + 1, open: undefined })
    while (unstable.length > 0 && unstable[0].open === undefined) this.#show(unstable.shift()!)
  }

  /** The end, with the records of open transactions. */
  get highest(): number {
    return this.#unstable.at(-1)?.next ?? this.end
  }

  #show(entry: Stored): void {
    this.stored.push(entry)
    this.end = entry.next
    for (const reader of this.readers.keys()) reader.wake()
  }
}
