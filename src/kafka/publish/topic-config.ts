import { ConfigResourceTypes, describeConfigsV4 } from '@platformatic/kafka'
import type { TopicLimits } from '../../engine/ports/output.ts'
import type { Cluster } from '../cluster.ts'
import { refusal } from '../error-code.ts'

/** A topic's settings by name, with the broker's defaults. */
export type TopicConfig = Map<string, string | null | undefined>

export async function readTopicConfig(cluster: Cluster, topic: string): Promise<TopicConfig> {
  const resource = { resourceType: ConfigResourceTypes.TOPIC, resourceName: topic, configurationKeys: null }
  const { results } = await cluster.askAny((broker) =>
    broker.call([describeConfigsV4.api], [resource], false, false),
  )
  const { errorCode, configs } = results[0]!
  if (errorCode !== 0) throw refusal(errorCode, `the settings of the topic "${topic}"`, 'DescribeConfigs')
  return new Map(configs.map(({ name, value }) => [name, value]))
}

/** Kafka's own, for a server that does not state it. */
const DEFAULT_MAX_BATCH_BYTES = 1_048_588

export function limitsOf(config: TopicConfig): TopicLimits {
  const timeLimit = (side: string): number => {
    // Before Kafka 3.6, one setting covers both sides.
    const stated = [side, 'difference'].map((name) =>
      Number(config.get(`message.timestamp.${name}.max.ms`) ?? Infinity),
    )
    const limit = Math.min(...stated)
    return Number.isSafeInteger(limit) && !stampsOwnTime(config) ? limit : Infinity
  }
  return {
    maxBatchBytes: Number(config.get('max.message.bytes') ?? DEFAULT_MAX_BATCH_BYTES),
    needsKey: isCompacted(config),
    maxAgeMs: timeLimit('before'),
    maxLeadMs: timeLimit('after'),
    retentionMs: retentionOf(config),
  }
}

function retentionOf(config: TopicConfig): number | undefined {
  const ms = Number(config.get('retention.ms') ?? -1)
  return ms >= 0 && config.get('cleanup.policy')?.includes('delete') ? ms : undefined
}

export function isCompacted(config: TopicConfig): boolean {
  return config.get('cleanup.policy')?.includes('compact') ?? false
}

export function stampsOwnTime(config: TopicConfig): boolean {
  return config.get('message.timestamp.type') === 'LogAppendTime'
}
