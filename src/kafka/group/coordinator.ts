import * as kafka from '@platformatic/kafka'
import type { MirroredOffset } from '../../engine/ports/group.ts'
import { Broker, type Versions } from '../broker.ts'
import { Cluster } from '../cluster.ts'
import { errorName, refusal } from '../error-code.ts'
import { findCoordinator } from '../find-coordinator.ts'
import type { GroupOptions } from './options.ts'
import { PROTOCOL_NAME, PROTOCOL_TYPE } from './protocol.ts'

const JOIN = [kafka.joinGroupV9.api, kafka.joinGroupV8.api, kafka.joinGroupV7.api]
const LEAVE = [kafka.leaveGroupV5.api, kafka.leaveGroupV4.api]
const COMMIT = [kafka.offsetCommitV9.api, kafka.offsetCommitV8.api]
const FETCH_OFFSETS = [kafka.offsetFetchV9.api, kafka.offsetFetchV8.api]
const MOVED = new Set(['NOT_COORDINATOR', 'COORDINATOR_NOT_AVAILABLE'])

/** A member in a generation. Kafka's "none" is an empty member id and generation -1. */
export interface Identity {
  instanceId: string | null
  memberId: string
  generation: number
}

/** A broker serves a connection in order, so what may wait long must not share one with heartbeats. */
type Lane = 'rebalance' | 'heartbeat' | 'other'

/** The requests to a group's coordinator, which is looked up again after it fails or moves. */
export class Coordinator {
  private readonly options: GroupOptions
  private readonly cluster: Cluster
  private readonly timeoutsMs: Record<Lane, number>
  private readonly brokers = new Map<Lane, Broker>()
  private address: string | undefined
  private retired = false

  constructor(options: GroupOptions) {
    this.options = options
    this.cluster = new Cluster(options.settings)
    const { sessionTimeoutMs } = options
    // A heartbeat that hangs is given up while there is still time for another.
    this.timeoutsMs = { rebalance: sessionTimeoutMs + 5000, heartbeat: sessionTimeoutMs / 2, other: 10_000 }
  }

  join({ memberId, instanceId }: Identity, metadata: Buffer): Promise<kafka.joinGroupV9.JoinGroupResponse> {
    const { groupId, sessionTimeoutMs } = this.options
    // Members rejoin from a thread that does nothing else, so a rebalance needs no longer than a session.
    const timeouts = [sessionTimeoutMs, sessionTimeoutMs] as const
    const protocols = [{ name: PROTOCOL_NAME, metadata }]
    return this.call('rebalance', JOIN, groupId, ...timeouts, memberId, instanceId, PROTOCOL_TYPE, protocols)
  }

  sync(
    me: Identity,
    assignments: { memberId: string; assignment: Buffer }[],
  ): Promise<kafka.syncGroupV5.SyncGroupResponse> {
    const versions = [kafka.syncGroupV5.api]
    return this.call('rebalance', versions, ...this.sender(me), PROTOCOL_TYPE, PROTOCOL_NAME, assignments)
  }

  heartbeat(me: Identity): Promise<{ errorCode: number }> {
    return this.call('heartbeat', [kafka.heartbeatV4.api], ...this.sender(me))
  }

  async leave({ memberId, instanceId }: Identity): Promise<void> {
    const members = [{ memberId, groupInstanceId: instanceId }]
    const { errorCode } = await this.call('other', LEAVE, this.options.groupId, members)
    if (errorCode !== 0) throw this.refusal(errorCode)
  }

  /** Resolves to the first error code, or 0. */
  async commit(me: Identity, offsets: MirroredOffset[]): Promise<number> {
    const topics = Array.from(
      Map.groupBy(offsets, ({ topic }) => topic),
      ([name, ofTopic]) => ({
        name,
        partitions: ofTopic.map(({ partition, offset }) => ({
          partitionIndex: partition,
          committedOffset: BigInt(offset),
          committedLeaderEpoch: -1,
          committedMetadata: '',
        })),
      }),
    )
    const response = await this.call('other', COMMIT, ...this.sender(me), topics)
    const failed = response.topics
      .flatMap(({ partitions }) => partitions)
      .find(({ errorCode }) => errorCode !== 0)
    return this.noteMove(failed?.errorCode ?? 0)
  }

  /** The group's offsets in a topic. A partition that has none is left out. */
  async committed(topic: string): Promise<MirroredOffset[]> {
    const everyTopic = { groupId: this.options.groupId, memberId: null, memberEpoch: -1, topics: null }
    const { groups } = await this.call('other', FETCH_OFFSETS, [everyTopic], false)
    const { errorCode, topics } = groups[0]!
    if (this.noteMove(errorCode) !== 0) throw this.refusal(errorCode)
    return (topics.find(({ name }) => name === topic)?.partitions ?? [])
      .map(({ partitionIndex, committedOffset }) => ({
        topic,
        partition: partitionIndex,
        offset: Number(committedOffset),
      }))
      .filter(({ offset }) => offset >= 0)
  }

  /** The instance id of each member, or null for one that has none. */
  async instances(): Promise<(string | null)[]> {
    const { groups } = await this.call('other', [kafka.describeGroupsV5.api], [this.options.groupId], false)
    const { errorCode, members } = groups[0]!
    if (this.noteMove(errorCode) !== 0) throw this.refusal(errorCode)
    return members.map(({ groupInstanceId }) => groupInstanceId ?? null)
  }

  refusal(errorCode: number): Error {
    return refusal(errorCode, `the group "${this.options.groupId}"`)
  }

  /** Ends any join or heartbeat, and lets no other out, so that none undoes a leave. */
  retire(): void {
    this.retired = true
    for (const [lane, broker] of this.brokers) if (lane !== 'other') broker.close()
  }

  close(): void {
    for (const broker of this.brokers.values()) broker.close()
    this.cluster.close()
  }

  private sender(me: Identity): [string, number, string, string | null] {
    return [this.options.groupId, me.generation, me.memberId, me.instanceId]
  }

  private async call<Arguments extends unknown[], Response extends object>(
    lane: Lane,
    versions: Versions<Arguments, Response>,
    ...args: NoInfer<Arguments>
  ): Promise<Response> {
    try {
      this.address ??= await this.find()
      const response = await this.brokerFor(lane, this.address).call(versions, ...args)
      if ('errorCode' in response) this.noteMove(response.errorCode as number)
      return response
    } catch (error) {
      this.address = undefined
      throw error
    }
  }

  private noteMove(errorCode: number): number {
    if (MOVED.has(errorName(errorCode))) this.address = undefined
    return errorCode
  }

  private find(): Promise<string> {
    return findCoordinator(this.cluster, 'group', this.options.groupId, (code) => this.refusal(code))
  }

  private brokerFor(lane: Lane, address: string): Broker {
    const known = this.brokers.get(lane)
    if (known?.address === address) return known
    known?.close()
    const broker = new Broker(this.options.settings, address, this.timeoutsMs[lane])
    if (this.retired && lane !== 'other') broker.close()
    this.brokers.set(lane, broker)
    return broker
  }
}
