import { Cluster } from '../../src/kafka/cluster.ts'
import { eventually } from './eventually.ts'
import { createTopic, type TopicOptions, withAdmin } from './kafka-topic.ts'

/** A group's committed offsets in a topic, by partition. A partition without one is left out. */
export function committedOffsets(
  brokers: string[],
  groupId: string,
  topic: string,
): Promise<Record<number, number>> {
  return withAdmin(brokers, async (admin) => {
    const [group] = await admin.listConsumerGroupOffsets({ groups: [groupId] })
    const partitions = group!.topics.find(({ name }) => name === topic)?.partitions ?? []
    return Object.fromEntries(partitions.map((p) => [p.partitionIndex, Number(p.committedOffset)]))
  })
}

/** Where each partition of a topic ends for a read-committed reader. */
export function endOffsets(brokers: string[], topic: string): Promise<number[]> {
  return withCluster(brokers, async (cluster) => {
    const layout = await cluster.layout(topic)
    const bounds = await cluster.bounds(layout, [...Array(layout.topic.partitions).keys()])
    return bounds.map(({ end }) => end)
  })
}

/** Deletes a partition's records below `offset`, as retention would. */
export async function deleteRecords(
  brokers: string[],
  topic: string,
  partition: number,
  offset: number,
): Promise<void> {
  const partitions = [{ partition, offset: BigInt(offset) }]
  await withAdmin(brokers, (admin) => admin.deleteRecords({ topics: [{ name: topic, partitions }] }))
}

/** Grows a topic to `count` partitions, and returns once their leaders answer. */
export async function addPartitions(brokers: string[], topic: string, count: number): Promise<void> {
  await withAdmin(brokers, (admin) =>
    admin.createPartitions({ topics: [{ name: topic, count, assignments: null }] }),
  )
  await eventually(async () => (await endOffsets(brokers, topic)).length === count)
}

/** Deletes a topic and creates an empty one of the same name, which has another id. */
export async function recreateTopic(
  brokers: string[],
  topic: string,
  options: TopicOptions = {},
): Promise<void> {
  await withAdmin(brokers, (admin) => admin.deleteTopics({ topics: [topic] }))
  await withCluster(brokers, (cluster) =>
    eventually(async () => (await cluster.metadata([topic])).topics.get(topic) instanceof Error),
  )
  await createTopic(brokers, { ...options, name: topic })
}

async function withCluster<T>(brokers: string[], use: (cluster: Cluster) => Promise<T>): Promise<T> {
  const cluster = new Cluster({ brokers, clientId: 'millrace-test' })
  try {
    return await use(cluster)
  } finally {
    cluster.close()
  }
}
