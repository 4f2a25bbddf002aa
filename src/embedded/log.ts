import type { Clock } from '../engine/ports/clock.ts'
import type { Bounds, Inbox, Log, ReadRequest, Subscription, Topic } from '../engine/ports/log.ts'
import { MillraceError } from '../error.ts'
import type { OutputRecord } from '../kafka/record-batch/encode.ts'
import { BATCH_BYTES, Partition, sizeOf } from './partition.ts'
import type { Shelf } from './shelf.ts'

interface Reader {
  partition: Partition
  inbox: Inbox
  /** Where its next fetch starts. */
  offset: number
  hasFetched: boolean
}

/** Topics inside this process. All that is written to them is committed, and nothing is deleted. */
export class EmbeddedLog implements Log {
  readonly #clock: Clock
  readonly #shelf: Shelf
  readonly #topics = new Map<string, Partition[]>()
  readonly #readers = new Set<Reader>()
  #isFetchDue = false

  constructor(clock: Clock, shelf: Shelf) {
    this.#clock = clock
    this.#shelf = shelf
  }

  /** Creates a topic unless it exists, and gives its partitions. */
  ensure(name: string, partitions: number): readonly Partition[] {
    const create = (): Partition => new Partition(this.#shelf, () => this.#fetchSoon())
    if (!this.#topics.has(name)) this.#topics.set(name, Array.from({ length: partitions }, create))
    return this.partitions(name)
  }

  partitions(name: string): readonly Partition[] {
    const partitions = this.#topics.get(name)
    if (partitions === undefined)
      throw new MillraceError('TOPIC_MISSING', `topic ${name} has not been loaded`)
    return partitions
  }

  /** Adds records to a topic of one partition, stamped with the present time, and returns how many there were. */
  async append(name: string, records: AsyncIterable<Pick<OutputRecord, 'key' | 'value'>>): Promise<number> {
    const partition = this.ensure(name, 1)[0]!
    const first = partition.end
    const timestamp = Math.floor(this.#clock.now())
    const batch: OutputRecord[] = []
    let bytes = 0
    for await (const { key, value } of records) {
      const record = { key, value, timestamp }
      batch.push(record)
      bytes += sizeOf(record)
      if (bytes < BATCH_BYTES) continue
      partition.append(batch.splice(0))
      bytes = 0
    }
    partition.append(batch)
    return partition.end - first
  }

  async describe(name: string): Promise<Topic> {
    return { name, cluster: 'embedded', id: name, partitions: this.partitions(name).length }
  }

  async bounds({ name }: Topic): Promise<Bounds[]> {
    return this.partitions(name).map(({ end }) => ({ start: 0, end }))
  }

  read({ topic, partition, offset }: ReadRequest, inbox: Inbox): Subscription {
    const reader = { partition: this.partitions(topic.name)[partition]!, inbox, offset, hasFetched: false }
    this.#readers.add(reader)
    this.#fetchSoon()
    return { wake: () => this.#fetchSoon(), close: () => void this.#readers.delete(reader) }
  }

  /** One fetch serves all readers, so a task learns at one moment of all that was written to its inputs. */
  #fetchSoon(): void {
    if (this.#isFetchDue) return
    this.#isFetchDue = true
    void this.#clock.yield().then(() => {
      this.#isFetchDue = false
      for (const reader of this.#readers) fetchFor(reader)
    })
  }
}

function fetchFor(reader: Reader): void {
  const { partition, inbox } = reader
  while (reader.offset < partition.end && inbox.hasRoom()) {
    const batch = partition.batchAt(reader.offset)
    reader.offset = batch.nextOffset
    reader.hasFetched = true
    inbox.push([batch], batch.nextOffset, partition.end)
  }
  if (!reader.hasFetched) inbox.push([], reader.offset, partition.end)
  reader.hasFetched = true
}
