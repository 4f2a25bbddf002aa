import { expect, onTestFinished, test, vi } from 'vitest'
import { Fetcher } from '../../src/kafka/fetch/fetcher.ts'
import { createTopic } from '../support/kafka-topic.ts'
import { produce } from '../support/produce.ts'
import { sharedBrokers } from '../support/shared-servers.ts'
import { openLog, Reading } from './reading.ts'

const PARTITIONS = [0, 1, 2, 3]
const RECORDS = 200

test('backlogs of large records are shared between two fetchers, arrive whole and in order, and end on the first', async () => {
  const brokers = sharedBrokers()
  const name = await createTopic(brokers, { partitions: PARTITIONS.length })
  const padded = (partition: number, offset: number) => `${partition}/${offset}`.padEnd(50_000)
  const send = (from: number, count: number) =>
    produce(
      brokers,
      name,
      PARTITIONS.flatMap((partition) =>
        Array.from({ length: count }, (_, i) => ({ partition, value: padded(partition, from + i) })),
      ),
    )
  await send(0, RECORDS)
  const add = vi.spyOn(Fetcher.prototype, 'add')
  onTestFinished(() => add.mockRestore())

  const { log } = openLog(brokers)
  const topic = await log.describe(name)
  const readings = PARTITIONS.map((partition) => new Reading(log, topic, { partition }))
  await Promise.all(readings.map((reading) => reading.reach(RECORDS)))
  await send(RECORDS, 1)
  await Promise.all(readings.map((reading) => reading.reach(RECORDS + 1)))

  for (const [partition, { values }] of readings.entries()) {
    const expected = Array.from({ length: RECORDS + 1 }, (_, offset) => `${partition}/${offset}`)
    expect(values.map((value) => value.trimEnd())).toEqual(expected)
  }
  const { calls, contexts } = add.mock
  expect(new Set(contexts).size).toBe(2)
  const lastFetchers = new Map(calls.map(([reader], at) => [reader, contexts[at]]))
  expect([...lastFetchers.values()].map((fetcher) => fetcher === contexts[0])).toEqual(
    PARTITIONS.map(() => true),
  )
})
