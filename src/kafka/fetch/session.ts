import { READ_COMMITTED } from '../list-offsets.ts'
import type { FetchArguments, FetchResponse } from './api.ts'
import { RESPONSE_MAX_BYTES } from './fetch-buffers.ts'
import type { PartitionReader } from './reader.ts'

const MAX_EPOCH = 2 ** 31 - 1

interface Sent {
  reader: PartitionReader
  offset: number
  leaderEpoch: number
}

/**
 * A fetch session: the broker remembers the partitions, and both sides send only what changed. So an idle
 * partition costs no bytes. A broker that grants no session gets the whole list each time.
 */
export class FetchSession {
  private id = 0
  /** 0 asks for a new session, and ends the one that `id` names. */
  private epoch = 0
  private sent = new Map<string, Sent>()

  /** Whether the next request builds on an earlier one. */
  get established(): boolean {
    return this.epoch > 0
  }

  /** The request that fetches exactly these partitions. `accept` or `reset` must follow it. */
  request(readers: PartitionReader[], maxWaitMs: number): FetchArguments {
    // The broker would tell a new reader nothing about an idle partition that it has told the old one about.
    if (readers.some((reader) => (this.sent.get(reader.key)?.reader ?? reader) !== reader)) this.reset()
    const unwanted = this.established ? this.sent : new Map<string, Sent>()
    const changed: PartitionReader[] = []
    this.sent = new Map()
    for (const reader of readers) {
      const { key, offset, leaderEpoch } = reader
      const before = unwanted.get(key)
      unwanted.delete(key)
      if (before?.offset !== offset || before.leaderEpoch !== leaderEpoch) changed.push(reader)
      this.sent.set(key, { reader, offset, leaderEpoch })
    }
    const topics = byTopic(changed, (reader) => ({
      partition: reader.request.partition,
      currentLeaderEpoch: reader.leaderEpoch,
      fetchOffset: BigInt(reader.offset),
      lastFetchedEpoch: reader.lastFetchedEpoch,
      partitionMaxBytes: RESPONSE_MAX_BYTES,
    }))
    const dropped = Array.from(unwanted.values(), ({ reader }) => reader)
    const forgotten = byTopic(dropped, (reader) => reader.request.partition)
    return [maxWaitMs, 1, RESPONSE_MAX_BYTES, READ_COMMITTED, this.id, this.epoch, topics, forgotten, '']
  }

  /** The reader for which the last request asked about a partition. */
  readerOf(key: string): PartitionReader | undefined {
    return this.sent.get(key)?.reader
  }

  accept(response: FetchResponse): void {
    this.id = response.sessionId
    this.epoch = this.id === 0 ? 0 : (this.epoch % MAX_EPOCH) + 1
  }

  /** Starts over, after anything that leaves in doubt what the broker remembers. */
  reset(): void {
    this.epoch = 0
  }
}

function byTopic<Entry>(
  readers: PartitionReader[],
  entryOf: (reader: PartitionReader) => Entry,
): { topicId: string; partitions: Entry[] }[] {
  const groups = Map.groupBy(readers, (reader) => reader.request.topic.id)
  return Array.from(groups, ([topicId, group]) => ({ topicId, partitions: group.map(entryOf) }))
}
