import { appendFileSync, openSync, readSync } from 'node:fs'
import { join } from 'node:path'
import type { Bounds, Inbox, Log, ReadRequest, Subscription, Topic } from '../engine/ports/log.ts'
import { MillraceError } from '../error.ts'
import { encodeBatch, type OutputRecord } from '../kafka/record-batch/encode.ts'
import { readBatch } from '../kafka/record-batch/read.ts'

const BATCH_BYTES = 256 * 1024
const RECORD_BYTES = 16

interface TopicFile {
  descriptor: number
  /** Where each batch is in the file, and the offset after it. */
  batches: { position: number; size: number; nextOffset: number }[]
}

/** Topics as files of record batches. Each has one partition, so a file's order is kept, and is loaded before it is read. */
export class EmbeddedLog implements Log {
  readonly #folder: string
  readonly #topics = new Map<string, TopicFile>()

  constructor(folder: string) {
    this.#folder = folder
  }

  /** Adds records to a topic, stamped with the present time, and returns how many there were. */
  async append(name: string, records: AsyncIterable<Pick<OutputRecord, 'key' | 'value'>>): Promise<number> {
    const topic = this.#topics.get(name) ?? {
      descriptor: openSync(join(this.#folder, `topic-${this.#topics.size}.log`), 'a+'),
      batches: [],
    }
    this.#topics.set(name, topic)
    const first = endOf(topic)
    const timestamp = Date.now()
    let batch: OutputRecord[] = []
    let bytes = 0
    for await (const { key, value } of records) {
      batch.push({ key, value, timestamp })
      bytes += RECORD_BYTES + (key?.length ?? 0) + (value?.length ?? 0)
      if (bytes < BATCH_BYTES) continue
      write(topic, batch)
      batch = []
      bytes = 0
    }
    if (batch.length > 0) write(topic, batch)
    return endOf(topic) - first
  }

  async describe(name: string): Promise<Topic> {
    if (!this.#topics.has(name)) {
      throw new MillraceError('TOPIC_MISSING', `topic ${name} has not been loaded`)
    }
    return { name, cluster: 'embedded', id: name, partitions: 1 }
  }

  async bounds({ name }: Topic): Promise<Bounds[]> {
    return [{ start: 0, end: endOf(this.#topics.get(name)!) }]
  }

  read(request: ReadRequest, inbox: Inbox): Subscription {
    const topic = this.#topics.get(request.topic.name)!
    const unread = topic.batches.values().filter(({ nextOffset }) => nextOffset > request.offset)
    let closed = false
    const push = (): void => {
      while (!closed && inbox.hasRoom()) {
        const { value: next } = unread.next()
        if (next === undefined) return
        const bytes = Buffer.allocUnsafe(next.size)
        readSync(topic.descriptor, bytes, 0, next.size, next.position)
        inbox.push([readBatch(bytes)], next.nextOffset, endOf(topic))
      }
    }
    setImmediate(push)
    return {
      wake: () => setImmediate(push),
      close: () => {
        closed = true
      },
    }
  }
}

function endOf(topic: TopicFile): number {
  return topic.batches.at(-1)?.nextOffset ?? 0
}

function write(topic: TopicFile, records: OutputRecord[]): void {
  const baseOffset = endOf(topic)
  const bytes = encodeBatch(records, { baseOffset })
  const last = topic.batches.at(-1)
  appendFileSync(topic.descriptor, bytes)
  const position = last === undefined ? 0 : last.position + last.size
  topic.batches.push({ position, size: bytes.length, nextOffset: baseOffset + records.length })
}
