import { createTopic } from '../test/support/kafka-topic.ts'
import type { Options } from './options.ts'
import { OrderWriter } from './order-writer.ts'
import { PARTITIONS, startServers, TOPIC } from './servers.ts'
import { Trial } from './trial.ts'

/** The steady rate of the scenarios with live traffic, in records a second. */
export const STEADY_RATE = 10_000

export interface LiveInput {
  keys: number
  partitions?: number
  pollMs?: number
}

/**
 * Runs `measure` on fresh servers with an empty topic that it writes to as it goes. It must leave a worker
 * running, for the table is then checked against a recount of all that was written.
 */
export async function withLiveInput<Result>(
  options: Options,
  { keys, partitions = PARTITIONS, pollMs }: LiveInput,
  measure: (trial: Trial, writer: OrderWriter) => Promise<Result>,
): Promise<Result> {
  await using servers = await startServers(undefined, options.delayMs)
  await createTopic(servers.kafka.brokers, { name: TOPIC, partitions })
  await using writer = await OrderWriter.start(servers.kafka.brokers, keys, partitions)
  await using trial = await Trial.start(servers, options, { partitions, pollMs })
  const result = await measure(trial, writer)
  await trial.reach(await writer.mark())
  await trial.verify(await writer.recount())
  return result
}
