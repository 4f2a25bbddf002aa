import { MillraceError } from '../error.ts'
import { Cluster, leaderless } from './cluster.ts'
import { refusal } from './error-code.ts'
import { Coordinator } from './group/coordinator.ts'
import { listOffsets } from './list-offsets.ts'
import type { KafkaSettings } from './settings.ts'

const TIMEOUT_MS = 10_000

/** By partition, the first offset whose timestamp is at or after `time`. One that has none is left out. */
export async function offsetsAtTime(
  settings: KafkaSettings,
  topic: string,
  time: number,
): Promise<Map<number, number>> {
  const cluster = new Cluster(settings)
  try {
    const found = new Map<number, number>()
    const layout = await cluster.layout(topic)
    for (let partition = 0; partition < layout.topic.partitions; partition++) {
      const address = layout.leaders.get(partition)?.address
      if (!address) throw leaderless(topic, partition)
      // Negative times are Kafka's names for the two ends.
      const [answer] = await listOffsets(cluster.broker(address), topic, [partition], Math.max(0, time))
      if (answer!.errorCode !== 0) throw refusal(answer!.errorCode, `the topic "${topic}"`)
      if (answer!.offset >= 0) found.set(partition, answer!.offset)
    }
    return found
  } finally {
    cluster.close()
  }
}

/** By partition, where a consumer group has stopped. Throws while it has members, since its offsets may move on. */
export async function offsetsOfGroup(
  settings: KafkaSettings,
  topic: string,
  groupId: string,
): Promise<Map<number, number>> {
  const timeouts = { sessionTimeoutMs: TIMEOUT_MS, stuckAfterMs: TIMEOUT_MS }
  const coordinator = new Coordinator({ settings, groupId, instanceId: '', ...timeouts })
  try {
    if ((await coordinator.instances()).length > 0) {
      const message = `the group ${groupId} has members, and what they read from now on would be processed twice. Stop them first`
      throw new MillraceError('GROUP_ACTIVE', message)
    }
    return new Map((await coordinator.committed(topic)).map(({ partition, offset }) => [partition, offset]))
  } finally {
    coordinator.close()
  }
}
