import type { TopicLimits } from '../../engine/ports/output.ts'
import { Trouble } from '../../error.ts'
import { type AddressedBatch, decodeOutput } from '../../outbox/encoded-output.ts'
import type { Producer } from '../../outbox/ports.ts'
import type { CommitId } from '../../state/commit-id.ts'
import { type Cluster, leaderless } from '../cluster.ts'
import type { Layout } from '../metadata.ts'
import { signBatch } from '../record-batch/encode.ts'
import { FIELD } from '../record-batch/layout.ts'
import { produce } from './produce.ts'
import { publishError } from './publish-error.ts'
import { rebatch } from './rebatch.ts'
import type { Transactions } from './transactions.ts'

const REQUEST_BYTES = 4 * 1024 * 1024
const SEQUENCES = 2 ** 31

/** A topic as a producer needs to know it. */
export interface Target extends Layout {
  limits: TopicLimits
}

export interface ProducerParts {
  id: string
  marker: CommitId | undefined
  transactions: Transactions
  /** The connections for records. */
  cluster: Cluster
  lookUp(topic: string): Promise<Target>
}

/** What one transaction has left to send to one partition. */
interface Lane {
  topic: string
  partition: number
  leader: string
  batches: Buffer[]
}

/** It keeps what it has learnt of a topic for good: a leader that moves fails it, and the next one looks again. */
export class KafkaProducer implements Producer {
  readonly marker: CommitId | undefined
  readonly #parts: ProducerParts
  readonly #targets = new Map<string, Target>()
  readonly #sequences = new Map<string, number>()

  constructor(parts: ProducerParts) {
    this.#parts = parts
    this.marker = parts.marker
  }

  /** It writes into the headers of the batches. */
  async publish(outputs: Buffer[], marker?: CommitId): Promise<void> {
    const { transactions } = this.#parts
    const lanes = await this.#lanesOf(outputs.flatMap(decodeOutput))
    const topics = Array.from(
      Map.groupBy(lanes, ({ topic }) => topic),
      ([name, ofTopic]) => ({
        name,
        partitions: ofTopic.map(({ partition }) => partition),
      }),
    )
    if (topics.length > 0) await transactions.addPartitions(topics)
    const sends = Array.from(Map.groupBy(lanes, ({ leader }) => leader).values(), (led) => this.#send(led))
    // Nothing of this transaction is still under way when it throws.
    for (const sent of await Promise.allSettled(sends)) {
      if (sent.status === 'rejected') throw sent.reason
    }
    // Sent beside the records, its check with the transaction coordinator can collide with theirs on one broker.
    if (marker) await transactions.writeMarker(marker)
    await transactions.commit()
  }

  async #lanesOf(batches: AddressedBatch[]): Promise<Lane[]> {
    const lanes: Lane[] = []
    for (const [topic, ofTopic] of Map.groupBy(batches, ({ topic }) => topic)) {
      const target = this.#targets.get(topic) ?? (await this.#parts.lookUp(topic))
      this.#targets.set(topic, target)
      for (const [partition, ofPartition] of Map.groupBy(ofTopic, ({ partition }) => partition)) {
        const leader = target.leaders.get(partition)?.address
        if (!leader)
          throw partition < target.topic.partitions ? leaderless(topic, partition) : gone(topic, partition)
        lanes.push({ topic, partition, leader, batches: rebatch(ofPartition, target.limits.maxBatchBytes) })
      }
    }
    return lanes
  }

  async #send(lanes: Lane[]): Promise<void> {
    const leader = this.#parts.cluster.broker(lanes[0]!.leader)
    for (let request = this.#take(lanes); request.length > 0; request = this.#take(lanes)) {
      const [refused] = await produce(leader, this.#parts.id, request)
      if (refused) throw publishError(refused.errorCode, `the topic "${refused.topic}"`)
    }
  }

  /** The next batch of each partition, for as many as one request holds. */
  #take(lanes: Lane[]): AddressedBatch[] {
    const { producerId: id, epoch } = this.#parts.transactions
    const request: AddressedBatch[] = []
    let bytes = 0
    for (const { topic, partition, batches } of lanes) {
      const batch = batches.shift()
      if (batch === undefined) continue
      const name = `${topic}/${partition}`
      const sequence = this.#sequences.get(name) ?? 0
      this.#sequences.set(name, (sequence + batch.readInt32BE(FIELD.count)) % SEQUENCES)
      signBatch(batch, { id, epoch, sequence, transactional: true })
      request.push({ topic, partition, batch })
      bytes += batch.length
      if (bytes >= REQUEST_BYTES) break
    }
    return request
  }

  close(): void {}
}

function gone(topic: string, partition: number): Trouble {
  return new Trouble(
    'OUTPUT_REFUSED',
    `Committed output is for partition ${partition} of the topic "${topic}", which no longer has it. Add partitions to the topic.`,
  )
}
