import { setTimeout as sleep } from 'node:timers/promises'
import { createAPI, initProducerIdV4, produceV9, Writer } from '@platformatic/kafka'
import { Unreachable } from '../../src/error.ts'
import { Cluster, leaderless } from '../../src/kafka/cluster.ts'
import { errorName, refusal } from '../../src/kafka/error-code.ts'
import type { Layout } from '../../src/kafka/metadata.ts'
import type { Compression } from '../../src/kafka/record-batch/compression.ts'
import { encodeBatch, type OutputRecord } from '../../src/kafka/record-batch/encode.ts'
import { partitionOf } from '../../src/state/partition-of.ts'
import { Span } from '../../src/state/span.ts'

type Bytes = string | Buffer | null

export interface TestRecord {
  key?: Bytes
  value: Bytes
  /** The default is where the Java client puts the key. Records without a key take turns. */
  partition?: number
  /** The default is now. */
  timestamp?: number
  headers?: { key: string; value: Bytes }[]
}

export interface ProduceOptions {
  compression?: Compression
  /** Keys and values per batch. The default is 256 KiB. */
  batchBytes?: number
}

const GIVE_UP_MS = 120_000

const PRODUCE = createAPI<[topic: string, partition: number, batch: Buffer], produceV9.ProduceResponse>(
  produceV9.api.key,
  produceV9.api.version,
  (topic: string, partition: number, batch: Buffer) =>
    Writer.create()
      .appendString(null)
      .appendInt16(-1)
      .appendInt32(5000)
      .appendArray([topic], (writer) =>
        writer
          .appendString(topic)
          .appendArray([batch], () => writer.appendInt32(partition).appendBytes(batch)),
      )
      .appendTaggedFields(),
  produceV9.parseResponse,
)

/** Writes records once each, in order per partition, and waits out broker restarts. */
export async function produce(
  brokers: string[],
  topic: string,
  records: TestRecord[],
  options: ProduceOptions = {},
): Promise<void> {
  const producer = new TestProducer(brokers, topic, options)
  try {
    await producer.send(records)
  } finally {
    producer.close()
  }
}

/** `produce` on connections that stay open, for steady traffic. Await each `send` before the next. */
export class TestProducer {
  readonly #cluster: Cluster
  readonly #topic: string
  readonly #options: ProduceOptions
  readonly #sequences = new Map<number, number>()
  #identity: { id: bigint; epoch: number } | undefined
  #layout: Promise<Layout> | undefined
  #turn = 0
  #closed = false

  constructor(brokers: string[], topic: string, options: ProduceOptions = {}) {
    this.#cluster = new Cluster({ brokers, clientId: 'millrace-test' })
    this.#topic = topic
    this.#options = options
  }

  async send(records: TestRecord[]): Promise<void> {
    this.#identity ??= await this.#retry(() => this.#register())
    const { partitions } = await this.#retry(async ({ topic }) => topic)
    const groups = Map.groupBy(records, (record) => record.partition ?? this.#place(record, partitions))
    await Promise.all(Array.from(groups, ([partition, group]) => this.#sendTo(partition, group)))
  }

  close(): void {
    this.#closed = true
    this.#cluster.close()
  }

  #place(record: TestRecord, partitions: number): number {
    const key = toBuffer(record.key)
    return key ? partitionOf(new Span(key), partitions) : this.#turn++ % partitions
  }

  async #register(): Promise<{ id: bigint; epoch: number }> {
    const answer = await this.#cluster.askAny((broker) =>
      broker.call([initProducerIdV4.api], null, 0, -1n, -1),
    )
    if (answer.errorCode !== 0) throw refusal(answer.errorCode, 'a producer id')
    return { id: answer.producerId, epoch: answer.producerEpoch }
  }

  async #sendTo(partition: number, records: TestRecord[]): Promise<void> {
    const { compression, batchBytes = 256 * 1024 } = this.#options
    for (const group of batches(records, batchBytes)) {
      const sequence = this.#sequences.get(partition) ?? 0
      this.#sequences.set(partition, sequence + group.length)
      const batch = encodeBatch(group, { compression, producer: { ...this.#identity!, sequence } })
      await this.#retry(async ({ leaders }) => {
        const leader = leaders.get(partition)
        if (!leader) throw leaderless(this.#topic, partition)
        const answer = await this.#cluster
          .broker(leader.address)
          .call([PRODUCE], this.#topic, partition, batch)
        const { errorCode } = answer.responses[0]!.partitionResponses[0]!
        if (errorCode === 0 || errorName(errorCode) === 'DUPLICATE_SEQUENCE_NUMBER') return
        throw refusal(errorCode, `the topic "${this.#topic}"`)
      })
    }
  }

  async #retry<T>(attempt: (layout: Layout) => Promise<T>): Promise<T> {
    const deadline = performance.now() + GIVE_UP_MS
    for (;;) {
      try {
        this.#layout ??= this.#cluster.layout(this.#topic)
        return await attempt(await this.#layout)
      } catch (error) {
        this.#layout = undefined
        if (!(error instanceof Unreachable) || this.#closed || performance.now() > deadline) throw error
        await sleep(100)
      }
    }
  }
}

function* batches(records: TestRecord[], limit: number): Generator<OutputRecord[]> {
  const now = Date.now()
  let batch: OutputRecord[] = []
  let size = 0
  for (const { key, value, timestamp = now, headers } of records) {
    const record = {
      key: toBuffer(key),
      value: toBuffer(value),
      timestamp,
      headers: headers?.map((header) => ({ key: header.key, value: toBuffer(header.value) })),
    }
    const recordSize = (record.key?.length ?? 0) + (record.value?.length ?? 0) + 10
    if (batch.length > 0 && size + recordSize > limit) {
      yield batch
      batch = []
      size = 0
    }
    batch.push(record)
    size += recordSize
  }
  yield batch
}

function toBuffer(bytes: Bytes | undefined): Buffer | null {
  return typeof bytes === 'string' ? Buffer.from(bytes) : (bytes ?? null)
}
