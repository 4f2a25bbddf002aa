import { KafkaLog } from '../../src/kafka/log.ts'
import { Reading } from '../kafka/reading.ts'
import { recordingLogger } from '../kafka/recording-logger.ts'

/** The text of each partition's committed values. It waits for transactions that are open. */
export async function readTopic(brokers: string[], name: string): Promise<string[][]> {
  const log = new KafkaLog({ brokers, clientId: 'test' }, recordingLogger().logger)
  try {
    const topic = await log.describe(name)
    const readings = (await log.bounds(topic, true)).map(({ end }, partition) =>
      new Reading(log, topic, { partition }).reach(end),
    )
    return (await Promise.all(readings)).map(({ values }) => values as string[])
  } finally {
    await log.close()
  }
}
