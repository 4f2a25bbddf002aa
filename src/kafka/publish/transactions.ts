import { setTimeout as sleep } from 'node:timers/promises'
import * as kafka from '@platformatic/kafka'
import type { CommitId } from '../../state/commit-id.ts'
import type { Broker } from '../broker.ts'
import type { Cluster } from '../cluster.ts'
import { errorName } from '../error-code.ts'
import { findCoordinator } from '../find-coordinator.ts'
import { publishError } from './publish-error.ts'

/** How long a dead worker's open transaction holds readers back, if no other worker takes its task. */
const TRANSACTION_TIMEOUT_MS = 60_000
const FETCH_OFFSETS = [kafka.offsetFetchV9.api, kafka.offsetFetchV8.api]

/** These say that nothing was done, as the last transaction is still being wound up. */
const NOT_YET = new Set(['CONCURRENT_TRANSACTIONS', 'UNSTABLE_OFFSET_COMMIT', 'COORDINATOR_LOAD_IN_PROGRESS'])
const PATIENCE_MS = 5000

/** Where a task's transactions and its marker are kept. */
export interface Names {
  /** The transactional id, and the group whose one offset holds the marker as its metadata. */
  id: string
  /** An empty topic, since an offset must belong to one and goes when that is deleted. */
  markerTopic: string
}

/** The requests of one producer epoch to its two coordinators. None is repeated after an unknown outcome. */
export class Transactions {
  producerId = -1n
  epoch = -1
  readonly #names: Names
  readonly #transactions: Broker
  readonly #group: Broker

  private constructor(names: Names, transactions: Broker, group: Broker) {
    this.#names = names
    this.#transactions = transactions
    this.#group = group
  }

  /** Begins a new epoch, which fences the last and settles its transaction. */
  static async begin(cluster: Cluster, names: Names): Promise<Transactions> {
    const [coordinator, group] = await Promise.all([
      findCoordinator(cluster, 'transaction', names.id, (code) => idError(code, names)),
      findCoordinator(cluster, 'group', names.id, (code) => groupError(code, names)),
    ])
    const transactions = new Transactions(names, cluster.broker(coordinator), cluster.broker(group))
    await transactions.#initialise()
    return transactions
  }

  async readMarker(): Promise<CommitId | undefined> {
    const { id, markerTopic } = this.#names
    const asked = {
      groupId: id,
      memberId: null,
      memberEpoch: -1,
      topics: [{ name: markerTopic, partitionIndexes: [0] }],
    }
    const { errorCode, metadata } = await patiently(async () => {
      const group = (await this.#group.call(FETCH_OFFSETS, [asked], true)).groups[0]!
      const offset = group.topics[0]?.partitions[0]
      return { errorCode: group.errorCode || (offset?.errorCode ?? 0), metadata: offset?.metadata }
    })
    if (errorCode !== 0) throw groupError(errorCode, this.#names)
    return (metadata || undefined) as CommitId | undefined
  }

  async addPartitions(topics: { name: string; partitions: number[] }[]): Promise<void> {
    const { producerId, epoch: producerEpoch } = this
    const request = { transactionalId: this.#names.id, producerId, producerEpoch, verifyOnly: false, topics }
    const { errorCode, name } = await patiently(async () => {
      // Later versions are for brokers alone.
      const { resultsByTransaction } = await this.#transactions.call(
        [kafka.addPartitionsToTxnV3.api],
        [request],
      )
      const failures = resultsByTransaction[0]!.topicResults
        .flatMap(({ name, resultsByPartition }) =>
          resultsByPartition.map((result) => ({ name, errorCode: result.partitionErrorCode })),
        )
        .filter(({ errorCode }) => errorCode !== 0)
      const cause = failures.find(({ errorCode }) => errorName(errorCode) !== 'OPERATION_NOT_ATTEMPTED')
      return cause ?? failures[0] ?? { name: '', errorCode: 0 }
    })
    if (errorCode !== 0) throw publishError(errorCode, `the topic "${name}"`)
  }

  async writeMarker(marker: CommitId): Promise<void> {
    const { id, markerTopic } = this.#names
    const added = await patiently(() =>
      this.#transactions.call([kafka.addOffsetsToTxnV3.api], id, this.producerId, this.epoch, id),
    )
    if (added.errorCode !== 0) throw groupError(added.errorCode, this.#names)
    // The offset is 0, so that lag tools see no lag.
    const partitions = [
      { partitionIndex: 0, committedOffset: 0n, committedLeaderEpoch: -1, committedMetadata: marker },
    ]
    const noMember = [-1, '', null] as const
    const { topics } = await this.#group.call(
      [kafka.txnOffsetCommitV3.api],
      id,
      id,
      this.producerId,
      this.epoch,
      ...noMember,
      [{ name: markerTopic, partitions }],
    )
    const { errorCode } = topics[0]!.partitions[0]!
    if (errorCode !== 0)
      throw publishError(errorCode, `the group "${id}" and the topic "${markerTopic}"`, 'Read')
  }

  async commit(): Promise<void> {
    const { errorCode } = await patiently(() =>
      this.#transactions.call([kafka.endTxnV3.api], this.#names.id, this.producerId, this.epoch, true),
    )
    if (errorCode !== 0) throw idError(errorCode, this.#names)
  }

  async #initialise(): Promise<void> {
    const answer = await patiently(() =>
      this.#transactions.call([kafka.initProducerIdV4.api], this.#names.id, TRANSACTION_TIMEOUT_MS, -1n, -1),
    )
    if (answer.errorCode !== 0) throw idError(answer.errorCode, this.#names)
    this.producerId = answer.producerId
    this.epoch = answer.producerEpoch
  }
}

async function patiently<Answer extends { errorCode: number }>(ask: () => Promise<Answer>): Promise<Answer> {
  const deadline = performance.now() + PATIENCE_MS
  for (let waitMs = 2; ; waitMs = Math.min(waitMs * 2, 100)) {
    const answer = await ask()
    if (!NOT_YET.has(errorName(answer.errorCode)) || performance.now() > deadline) return answer
    await sleep(waitMs)
  }
}

function idError(code: number, { id }: Names): Error {
  return publishError(code, `the transactional id "${id}"`)
}

function groupError(code: number, { id }: Names): Error {
  return publishError(code, `the group "${id}"`, 'Read')
}
