import { expect } from 'vitest'
import { readByJava } from '../kafka/java/interop.ts'
import { eventually } from '../support/eventually.ts'
import { createTopic } from '../support/kafka-topic.ts'
import { sharedBrokers } from '../support/shared-servers.ts'
import { freshJob } from './fresh-job.ts'
import type { Job } from './job.ts'

const PARTITIONS = 2

/** The fold behind two repartitions, with each update also written to a topic. */
export async function freshRelay(env = {}, brokers = sharedBrokers()): Promise<Job> {
  const OUTPUT_TOPIC = await createTopic(brokers, { partitions: PARTITIONS })
  return freshJob({ brokers, partitions: PARTITIONS, env: { VERSION: 'relay', OUTPUT_TOPIC, ...env } })
}

/** How many commits wait in the outbox, over all tasks. */
export async function waiting(job: Job): Promise<number> {
  return (await job.query('select from millrace.outbox')).length
}

/** Checks the tables, and that the Java consumer reads each record once, and those of a key in order. */
export async function finishRelay(job: Job): Promise<void> {
  await job.quiet()
  await eventually(async () => (await job.query('select from seen')).length >= job.traffic.confirmed)
  await eventually(async () => (await waiting(job)) === 0)
  await job.finish()
  const expected = Map.groupBy(job.traffic.keys.keys(), (n) => job.traffic.keys[n])
  const records = await readByJava(job.brokers, job.env.OUTPUT_TOPIC!, PARTITIONS)
  const found = Array.from(
    Map.groupBy(records, ({ key }) => key),
    ([key, ofKey]) => [key, ofKey.map(({ value }) => JSON.parse(value!))] as const,
  )
  expect(new Map(found)).toEqual(expected)
}
