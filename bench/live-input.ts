import { createTopic } from '../test/support/kafka-topic.ts'
import type { Job } from './job.ts'
import type { Options } from './options.ts'
import { OrderWriter } from './order-writer.ts'
import { PARTITIONS, type Servers, startServers, TOPIC } from './servers.ts'
import { Trial } from './trial.ts'

/** The steady rate of the scenarios with live traffic, in records a second. */
export const STEADY_RATE = 10_000

export interface LiveInput {
  keys: number
  partitions?: number
  pollMs?: number
  job?: Job
}

/**
 * Runs `measure` on fresh servers with an empty topic that it writes to as it goes. It must leave a worker
 * running, for the table is then checked against a recount of all that was written.
 */
export async function withLiveInput<Result>(
  options: Options,
  input: LiveInput,
  measure: (trial: Trial, writer: OrderWriter) => Promise<Result>,
): Promise<Result> {
  await using servers = await startServers(undefined, options.delayMs)
  return await onLiveInput(servers, options, input, measure)
}

/** The same on servers that are running, and do not have the topic yet. */
export async function onLiveInput<Result>(
  servers: Servers,
  options: Options,
  { keys, partitions = PARTITIONS, pollMs, job }: LiveInput,
  measure: (trial: Trial, writer: OrderWriter) => Promise<Result>,
): Promise<Result> {
  await createTopic(servers.kafka.brokers, { name: TOPIC, partitions })
  await using writer = await OrderWriter.start(servers.kafka.brokers, keys, partitions)
  await using trial = await Trial.start(servers, options, { partitions, pollMs, job })
  const result = await measure(trial, writer)
  await trial.reach(await writer.mark())
  await trial.verify(await writer.recount())
  await trial.stopWorkers()
  return result
}
