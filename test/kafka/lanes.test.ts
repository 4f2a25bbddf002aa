import { expect, onTestFinished, test, vi } from 'vitest'
import { Unreachable } from '../../src/error.ts'
import { Broker } from '../../src/kafka/broker.ts'
import { FETCH } from '../../src/kafka/fetch/api.ts'
import { Fetcher } from '../../src/kafka/fetch/fetcher.ts'
import { createTopic } from '../support/kafka-topic.ts'
import { produce } from '../support/produce.ts'
import { sharedBrokers } from '../support/shared-servers.ts'
import { openLog, Reading } from './reading.ts'

const PARTITIONS = [0, 1, 2, 3]
const RECORDS = 200

/** Reads a backlog of large records in each partition, and then one live record. */
async function readBacklogs() {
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
}

test('backlogs of large records are shared between two fetchers, arrive whole and in order, and end on the first', async () => {
  const add = vi.spyOn(Fetcher.prototype, 'add')
  onTestFinished(() => add.mockRestore())
  await readBacklogs()
  const { calls, contexts } = add.mock
  expect(new Set(contexts).size).toBe(2)
  const lastFetchers = new Map(calls.map(([reader], at) => [reader, contexts[at]]))
  expect([...lastFetchers.values()].map((fetcher) => fetcher === contexts[0])).toEqual(
    PARTITIONS.map(() => true),
  )
})

test('a second connection that fails is left alone, and the first brings everything', async () => {
  const { call } = Broker.prototype
  let first: Broker | undefined
  let refusals = 0
  const spy = vi.spyOn(Broker.prototype, 'call').mockImplementation(function (versions, ...args) {
    if (versions === FETCH) first ??= this
    if (versions !== FETCH || this === first) return call.call(this, versions, ...args)
    refusals++
    return Promise.reject(new Unreachable('KAFKA_UNREACHABLE', 'too many connections'))
  })
  onTestFinished(() => spy.mockRestore())
  await readBacklogs()
  expect(refusals).toBe(1)
})
