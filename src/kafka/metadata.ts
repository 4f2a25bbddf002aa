import { metadataV12 } from '@platformatic/kafka'
import type { Topic } from '../engine/ports/log.ts'
import { MillraceError } from '../error.ts'
import { addressOf, type Broker } from './broker.ts'
import { errorName, refusal } from './error-code.ts'

/** The broker that leads a partition. */
export interface Leader {
  address: string
  epoch: number
}

/** A topic, and by partition number the leaders that it has. */
export interface Layout {
  topic: Topic
  leaders: Map<number, Leader>
}

/** What one broker knows of the cluster. Each topic asked for has a layout, or the reason why not. */
export interface Metadata {
  brokers: string[]
  topics: Map<string, Layout | MillraceError>
}

/** Asks a broker about topics, without creating them. */
export async function readMetadata(broker: Broker, names: string[]): Promise<Metadata> {
  const response = await broker.call([metadataV12.api], names, false, false)
  const brokers = new Map(response.brokers.map((node) => [node.nodeId, addressOf(node)]))
  const answers = new Map(response.topics.map((topic) => [topic.name, topic]))

  function layoutOf(name: string): Layout | MillraceError {
    const answer = answers.get(name)
    if (!answer || errorName(answer.errorCode) === 'UNKNOWN_TOPIC_OR_PARTITION') {
      return new MillraceError(
        'TOPIC_MISSING',
        `The topic "${name}" does not exist. Create it, or correct its name.`,
      )
    }
    if (errorName(answer.errorCode) === 'INVALID_TOPIC_EXCEPTION') {
      const message = `No topic can be named "${name}". Use up to 249 letters, digits, dots, dashes and underscores.`
      return new MillraceError('TOPIC_MISSING', message)
    }
    if (answer.errorCode !== 0) return refusal(answer.errorCode, `the topic "${name}"`, 'Read or Write')
    const leaders = new Map<number, Leader>()
    for (const { partitionIndex, leaderId, leaderEpoch } of answer.partitions) {
      const address = brokers.get(leaderId)
      if (address) leaders.set(partitionIndex, { address, epoch: leaderEpoch })
    }
    const cluster = response.clusterId ?? ''
    return { topic: { name, cluster, id: answer.topicId, partitions: answer.partitions.length }, leaders }
  }

  return { brokers: [...brokers.values()], topics: new Map(names.map((name) => [name, layoutOf(name)])) }
}
