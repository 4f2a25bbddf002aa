import { partitionOf } from '../../src/state/partition-of.ts'
import { Span } from '../../src/state/span.ts'
import { createTopic } from '../../test/support/kafka-topic.ts'
import { TestProducer, type TestRecord } from '../../test/support/produce.ts'
import { progress, short } from '../report.ts'
import { PARTITIONS } from '../servers.ts'
import { type Event, events, keyOf, TOPIC } from './events.ts'

/** Text that no query reads. It brings each kind to Nexmark's usual size, which counts a number as 8 bytes. */
const EXTRA_LENGTH = { person: 160, auction: 452, bid: 68 }
const LETTERS = 'abcdefghijklmnopqrstuvwxyz '.repeat(21)
const EVENTS_PER_SEND = 8000

/** Writes the events as JSON, each with its own time as its timestamp. Returns the end offsets. */
export async function writeEvents(brokers: string[], count: number): Promise<number[]> {
  progress(`Writing ${short(count)} events`)
  await createTopic(brokers, { name: TOPIC, partitions: PARTITIONS, configs: { 'retention.ms': '-1' } })
  const producer = new TestProducer(brokers, TOPIC)
  const ends = Array<number>(PARTITIONS).fill(0)
  const all = events(count).map(toRecord)
  try {
    for (let sent = 0; sent < count; sent += EVENTS_PER_SEND) {
      const records = Array.from({ length: Math.min(EVENTS_PER_SEND, count - sent) }, () => all.next().value!)
      for (const { partition } of records) ends[partition!]!++
      await producer.send(records)
    }
    return ends
  } finally {
    producer.close()
  }
}

function toRecord(event: Event, index: number): TestRecord {
  // Within a fifth of the mean, either way.
  const length = EXTRA_LENGTH[event.kind] * (0.8 + (index % 41) / 100)
  const value = `${JSON.stringify(event).slice(0, -1)},"extra":"${LETTERS.slice(0, length)}"}`
  const key = Buffer.from(keyOf(event))
  return { key, value, timestamp: event.at, partition: partitionOf(new Span(key), PARTITIONS) }
}
