import { Cluster } from '../src/kafka/cluster.ts'
import { runJava } from '../test/support/java.ts'
import { createTopic } from '../test/support/kafka-topic.ts'
import { JAVA_SOURCES } from './java-sources.ts'
import type { Result } from './job.ts'
import { sum } from './statistics.ts'

/**
 * A topic that gets one record for each order. It is followed by its committed end
 * offsets, which count each transaction as one record more.
 */
export const TOPIC_RESULT: Result = {
  isTable: false,

  async open({ brokers, topic }, partitions) {
    await createTopic(brokers, { name: topic, partitions })
    const cluster = new Cluster({ brokers, clientId: 'observer' })
    const layout = await cluster.layout(topic)
    return {
      async positions() {
        const bounds = await cluster.bounds(layout, [...Array(partitions).keys()])
        return [sum(bounds.map(({ end }) => end))]
      },
      close: async () => cluster.close(),
    }
  },

  async digest({ brokers, topic }) {
    const options = { sources: JAVA_SOURCES, jvmFlags: ['-XX:+UseSerialGC', '-Xmn64m'] }
    return JSON.parse(await runJava('TopicDigest', [brokers.join(), topic], options))
  },
}
