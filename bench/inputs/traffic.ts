import { deepStrictEqual } from 'node:assert'
import { Broker } from '../../src/kafka/broker.ts'
import { produce } from '../../src/kafka/publish/produce.ts'
import type { Compression } from '../../src/kafka/record-batch/compression.ts'
import { encodeRuns, type OutputRecord, sealBatch } from '../../src/kafka/record-batch/encode.ts'
import { partitionOf } from '../../src/state/partition-of.ts'
import { Span } from '../../src/state/span.ts'
import { Random } from '../../test/simulation/world/random.ts'
import { createTopic } from '../../test/support/kafka-topic.ts'
import { run } from '../../test/support/run.ts'
import { digestOf } from '../digest.ts'
import type { Course } from '../race.ts'
import { TOPIC } from '../servers.ts'
import { sum } from '../statistics.ts'
import type { Payload } from './payloads.ts'
import type { Work } from './work.ts'

/** What a topic holds. */
export interface Traffic {
  payload: Payload
  records: number
  /** So many records are made, and written over and over: making more would take longer than reading them. */
  distinct: number
  keys: number
  /** How each key starts. */
  prefix?: string
  /** Half of the records have one key, a quarter the next, and so on for four keys. The rest are spread evenly. */
  isSkewed?: boolean
  partitions: number
  batchBytes: number
  compression?: Compression
}

interface Made {
  key: string
  cents: number
  value: Record<string, unknown>
}

/** A marker's cents are the number of records since the last one, as with `OrderWriter`. */
const MARKER_GAP = 500
const REQUESTS_IN_FLIGHT = 16
/** A prime, so that stepping by it visits every key once, out of order. */
const KEY_STRIDE = 1_000_003

/** Creates and fills the topic, and works out what the table must hold in the end. */
export async function writeTraffic(brokers: string[], traffic: Traffic, work: Work): Promise<Course> {
  const made = make(traffic)
  const rounds = Math.ceil(traffic.records / traffic.distinct)
  await createTopic(brokers, { name: TOPIC, partitions: traffic.partitions })
  await send(
    brokers,
    made.map((records) => batchesOf(records, traffic)),
    rounds,
  )
  await run('sync', [])
  const rows = made.flatMap((records) =>
    Array.from(
      Map.groupBy(records.keys(), (index) => records[index]!.key),
      ([key, indexes]) => [
        key,
        ...work.cells({
          values: indexes.map((index) => records[index]!.value),
          orders: rounds * indexes.length,
          cents: rounds * sum(indexes.map((index) => records[index]!.cents)),
          position: (rounds - 1) * records.length + indexes.at(-1)! + 1,
        }),
      ],
    ),
  )
  return { topic: TOPIC, ends: made.map(({ length }) => rounds * length), expected: digestOf(rows) }
}

/** One round of records, by partition. */
function make({ payload, distinct, keys, prefix = 'customer', isSkewed, partitions }: Traffic): Made[][] {
  const random = new Random(1)
  const made = Array.from({ length: partitions }, (): Made[] => [])
  const add = (partition: number, key: string, cents: number): number =>
    made[partition]!.push({ key, cents, value: payload(cents, random) })
  const mark = (partition: number): number =>
    add(partition, `marker-${partition}`, (made[partition]!.length % MARKER_GAP) + 1)
  for (let i = 0; i < distinct; i++) {
    const even = keys === distinct ? (i * KEY_STRIDE) % keys : random.integer(0, keys - 1)
    const rank = Math.clz32(random.integer(0, 2 ** 32 - 1))
    const key = `${prefix}-${10_000_000 + (isSkewed && rank < 4 ? rank : even)}`
    const partition = partitionOf(new Span(Buffer.from(key)), partitions)
    if ((add(partition, key, random.integer(99, 50_000)) + 1) % MARKER_GAP === 0) mark(partition)
  }
  for (const partition of made.keys()) mark(partition)
  return made
}

function batchesOf(records: Made[], { batchBytes, compression = 'none' }: Traffic): Buffer[] {
  const timestamp = Date.now()
  const encoded = records.values().map(
    ({ key, value }): OutputRecord => ({
      key: Buffer.from(key),
      value: Buffer.from(JSON.stringify(value)),
      timestamp,
    }),
  )
  return encodeRuns(encoded, batchBytes).map((each) => sealBatch(each, { compression }))
}

/** A broker takes one connection's requests in order, and each may hold one batch for each partition. */
async function send([address]: string[], batches: Buffer[][], rounds: number): Promise<void> {
  const broker = new Broker({ brokers: [address!], clientId: 'traffic' }, address!, 60_000)
  const requests = Array.from({ length: Math.max(...batches.map(({ length }) => length)) }, (_, index) =>
    batches.flatMap((all, partition) => (all[index] ? { topic: TOPIC, partition, batch: all[index] } : [])),
  )
  const due = Array(rounds)
    .fill(requests)
    .values()
    .flatMap((all: typeof requests) => all)
  const lane = async (): Promise<void> => {
    for (const request of due) deepStrictEqual(await produce(broker, null, request), [])
  }
  await Promise.all(Array.from({ length: REQUESTS_IN_FLIGHT }, lane)).finally(() => broker.close())
}
