import { setTimeout as sleep } from 'node:timers/promises'
import { createTopicsV7, deleteRecordsV2 } from '@platformatic/kafka'
import { MillraceError, Unreachable } from '../../error.ts'
import { type Cluster, leaderless } from '../cluster.ts'
import { errorName, refusal } from '../error-code.ts'
import type { Layout } from '../metadata.ts'
import { isCompacted, readTopicConfig, stampsOwnTime } from './topic-config.ts'

const BROKER_DEFAULT = -1
const TIMEOUT_MS = 8000
const POLL_MS = 25
const NO_LIMIT = '9223372036854775807'

const KEEP_ALL = {
  'cleanup.policy': 'delete',
  'retention.ms': '-1',
  'retention.bytes': '-1',
  'message.timestamp.type': 'CreateTime',
  // A purge frees only whole segments.
  'segment.bytes': String(50 * 2 ** 20),
}
const ANY_TIME = { 'message.timestamp.before.max.ms': NO_LIMIT, 'message.timestamp.after.max.ms': NO_LIMIT }
const ANY_TIME_BEFORE_3_6 = { 'message.timestamp.difference.max.ms': NO_LIMIT }

/** The layout of one of Millrace's own topics, which is created if it is missing. */
export async function ensureTopic(cluster: Cluster, topic: string, partitions: number): Promise<Layout> {
  const known = await layoutIfAny(cluster, topic)
  if (known) return known
  let answer = await create(cluster, topic, partitions, { ...KEEP_ALL, ...ANY_TIME })
  if (errorName(answer.errorCode) === 'INVALID_CONFIG') {
    answer = await create(cluster, topic, partitions, { ...KEEP_ALL, ...ANY_TIME_BEFORE_3_6 })
  }
  if (isRefused(answer)) {
    const settings = Object.entries(KEEP_ALL).map((setting) => setting.join('='))
    throw notCreated(topic, answer, `, with ${partitions} partitions and ${settings.join(', ')}`)
  }
  return served(cluster, topic)
}

/** Creates a topic that others may read too, if it is missing. Its settings are the broker's. */
export async function ensureOutputTopic(
  cluster: Cluster,
  topic: string,
  partitions = BROKER_DEFAULT,
): Promise<void> {
  if (await layoutIfAny(cluster, topic)) return
  const answer = await create(cluster, topic, partitions, {})
  if (isRefused(answer)) throw notCreated(topic, answer, '')
  await served(cluster, topic)
}

function isRefused({ errorCode }: Answer): boolean {
  return errorCode !== 0 && errorName(errorCode) !== 'TOPIC_ALREADY_EXISTS'
}

/** Brokers learn of a topic a moment after the controller has made it. */
async function served(cluster: Cluster, topic: string): Promise<Layout> {
  for (let waited = 0; waited < TIMEOUT_MS; waited += POLL_MS) {
    const layout = await layoutIfAny(cluster, topic)
    if (layout && layout.leaders.size === layout.topic.partitions) return layout
    await sleep(POLL_MS)
  }
  throw new Unreachable('KAFKA_UNREACHABLE', `Kafka does not serve the new topic "${topic}" yet.`)
}

/** Also throws if the topic could misplace, drop or re-date a record. */
export async function ensureRepartitionTopic(
  cluster: Cluster,
  topic: string,
  partitions: number,
): Promise<void> {
  const actual = (await ensureTopic(cluster, topic, partitions)).topic.partitions
  if (actual !== partitions) {
    throw new MillraceError(
      'INTERNAL_TOPIC',
      `The repartition topic "${topic}" has ${actual} partitions, and the topology needs ${partitions}. ` +
        'Give the step another name, or delete the topic if nothing in it is unread.',
    )
  }
  const config = await readTopicConfig(cluster, topic)
  const isWrong = {
    'cleanup.policy': isCompacted(config),
    'retention.ms': config.get('retention.ms') !== '-1',
    'retention.bytes': Number(config.get('retention.bytes')) >= 0,
    'message.timestamp.type': stampsOwnTime(config),
  }
  const mends = (Object.keys(isWrong) as (keyof typeof isWrong)[]).filter((name) => isWrong[name])
  if (mends.length === 0) return
  throw new MillraceError(
    'INTERNAL_TOPIC',
    `The repartition topic "${topic}" could lose or change records before they are read. ` +
      `Set ${mends.map((name) => `${name}=${KEEP_ALL[name]}`).join(', ')} on it.`,
  )
}

/** Deletes each partition's records below its offset. */
export async function purgeTopic(
  cluster: Cluster,
  topic: string,
  offsets: Map<number, number>,
): Promise<void> {
  const { leaders } = await cluster.layout(topic)
  const byLeader = Map.groupBy(offsets, ([partition]) => leaders.get(partition)?.address)
  const purges = Array.from(byLeader, async ([address, led]) => {
    if (!address) throw leaderless(topic, led[0]![0])
    const partitions = led.map(([partitionIndex, offset]) => ({ partitionIndex, offset: BigInt(offset) }))
    const { topics } = await cluster
      .broker(address)
      .call([deleteRecordsV2.api], [{ name: topic, partitions }], TIMEOUT_MS)
    const failed = topics[0]!.partitions.find(({ errorCode }) => errorCode !== 0)
    if (failed) throw refusal(failed.errorCode, `the topic "${topic}"`, 'Delete')
  })
  await Promise.all(purges)
}

async function layoutIfAny(cluster: Cluster, topic: string): Promise<Layout | undefined> {
  const layout = (await cluster.metadata([topic])).topics.get(topic)!
  if (!(layout instanceof Error)) return layout
  if (layout.code !== 'TOPIC_MISSING') throw layout
  return undefined
}

type Answer = createTopicsV7.CreateTopicsResponseTopic

async function create(
  cluster: Cluster,
  name: string,
  numPartitions: number,
  config: Record<string, string>,
): Promise<Answer> {
  const configs = Object.entries(config).map(([name, value]) => ({ name, value }))
  const topic = { name, numPartitions, replicationFactor: BROKER_DEFAULT, assignments: [], configs }
  const { topics } = await cluster.askAny((broker) =>
    broker.call([createTopicsV7.api], [topic], TIMEOUT_MS, false),
  )
  return topics[0]!
}

function notCreated(topic: string, { errorCode, errorMessage }: Answer, how: string): MillraceError {
  const error = refusal(errorCode, `the topic "${topic}"`, 'Create')
  if (error instanceof Unreachable) return error
  const reason =
    error.code === 'KAFKA_DENIED'
      ? error.message
      : `Kafka will not create the topic "${topic}": ${errorMessage ?? errorName(errorCode)}`
  return new MillraceError(error.code, `${reason} It can also be made by hand${how}.`)
}
