import { outOfRange, topicChanged } from '../../src/kafka/fetch/halts.ts'
import { encodeBatch } from '../../src/kafka/record-batch/encode.ts'
import { readBatch } from '../../src/kafka/record-batch/read.ts'

export const TOPIC = 'orders'

/** Each record names its place, so that one in the wrong place shows. */
export const valueAt = (id: string, partition: number, offset: number) => `${id}/${partition}@${offset};`

/** A topic in memory, with Kafka's halts. Each fetch gives one batch in a buffer of its own. */
export class MemoryLog {
  topic = { name: TOPIC, cluster: 'memory', id: 'first', partitions: 0 }
  partitions = []
  /** The offset of each record that has been fetched. */
  fetched = []
  readonly readers = new Set()

  constructor(partitions: number) {
    this.grow(partitions)
  }

  grow(count: number) {
    while (this.partitions.length < count) this.partitions.push({ start: 0, end: 0, stored: [], offsets: [] })
    this.topic = { ...this.topic, partitions: count }
  }

  recreate() {
    this.partitions = []
    this.topic = { ...this.topic, id: 'second' }
    this.grow(this.topic.partitions)
  }

  /** One batch, and then `gap` offsets with nothing to read, as an aborted transaction leaves. */
  produce(partition: number, { records = 10, padding = 100, gap = 0 } = {}) {
    const log = this.partitions[partition]
    const offsets = Array.from({ length: records }, (_, index) => log.end + index)
    const encoded = offsets.map((offset) => ({
      key: null,
      value: Buffer.from(valueAt(this.topic.id, partition, offset) + 'x'.repeat(padding)),
      timestamp: 1,
    }))
    const bytes = records > 0 ? encodeBatch(encoded, { baseOffset: log.end }) : undefined
    log.end += records + gap
    log.stored.push({ bytes, offsets, next: log.end })
    log.offsets.push(...offsets)
    for (const reader of this.readers) reader.wake()
  }

  produceBatches(count: number, partition = 0, shape = {}) {
    for (let i = 0; i < count; i++) this.produce(partition, shape)
  }

  deleteAll() {
    for (const log of this.partitions) log.start = log.end
  }

  async describe() {
    return this.topic
  }

  async bounds() {
    return this.partitions.map(({ start, end }) => ({ start, end }))
  }

  read(request, inbox) {
    let { offset } = request
    let isDue = false
    const fetch = () => {
      isDue = false
      if (!this.readers.has(reader) || !inbox.hasRoom()) return
      const log = this.partitions[request.partition]
      const halt = topicChanged(request, this.topic) ?? outOfRange(request, offset, log)
      if (halt) {
        reader.close()
        return inbox.fail(halt)
      }
      const stored = log.stored.find(({ next }) => next > offset)
      if (stored === undefined) return
      const batches = stored.bytes ? [readBatch(Buffer.from(new Uint8Array(stored.bytes).buffer))] : []
      for (const batch of batches) batch.freesBuffer = true
      this.fetched.push(...stored.offsets)
      offset = stored.next
      inbox.push(batches, offset, log.end)
      reader.wake()
    }
    const reader = {
      wake: () => {
        if (!isDue) setImmediate(fetch)
        isDue = true
      },
      close: () => this.readers.delete(reader),
    }
    this.readers.add(reader)
    reader.wake()
    return reader
  }
}
