import {
  createAPI,
  fetchV13,
  fetchV14,
  fetchV15,
  fetchV16,
  fetchV17,
  type Reader,
  readKnownTaggedFields,
} from '@platformatic/kafka'
import { freeIfWhole } from '../../state/free.ts'
import type { AbortedTransaction } from '../record-batch/split.ts'
import { copyToFetchBuffer, fillsFetchBuffer } from './fetch-buffers.ts'

/** One partition's part of a fetch response, with its records still encoded. */
export interface FetchedPartition {
  topicId: string
  partition: number
  errorCode: number
  lastStableOffset: number
  aborted: AbortedTransaction[]
  records: Buffer
  /** Set if the leader's log parts from the one that was read so far: the offset at which it does. */
  divergesAt: number | undefined
}

/** A fetch response. Within a session it leaves out the partitions that have no news. */
export interface FetchResponse {
  throttleMs: number
  errorCode: number
  sessionId: number
  partitions: FetchedPartition[]
}

/** The arguments of a fetch request. */
export type FetchArguments = Parameters<typeof fetchV17.createRequest>

/** The versions that name topics by id, so that no record comes from a re-created topic. They parse alike. */
export const FETCH = [fetchV17, fetchV16, fetchV15, fetchV14, fetchV13].map(({ api, createRequest }) =>
  createAPI<FetchArguments, FetchResponse>(api.key, api.version, createRequest, parseResponse),
)

function parseResponse(
  _correlationId: number,
  _key: number,
  _version: number,
  reader: Reader,
): FetchResponse {
  const throttleMs = reader.readInt32()
  const errorCode = reader.readInt16()
  const sessionId = reader.readInt32()
  const topics = reader.readArray(() => {
    const topicId = reader.readUUID()
    return reader.readArray(() => parsePartition(reader, topicId), true, false)
  })
  const partitions = topics.flat()
  // The connection still needs the chunks until this parser has returned.
  queueMicrotask(() => releaseChunks(reader.buffer.buffers, partitions))
  return { throttleMs, errorCode, sessionId, partitions }
}

/**
 * Frees the socket's chunks whose records have been copied out. Left to the collector, they doubled the
 * number of full collections and cost a third of the CPU of a fetch. The first and last may hold other responses.
 */
function releaseChunks(chunks: Buffer[], partitions: FetchedPartition[]): void {
  const inUse = new Set(partitions.map(({ records }) => records.buffer))
  for (const chunk of chunks.slice(1, -1)) if (!inUse.has(chunk.buffer)) freeIfWhole(chunk)
}

function parsePartition(reader: Reader, topicId: string): FetchedPartition {
  const partition = reader.readInt32()
  const errorCode = reader.readInt16()
  reader.skip(8) // high watermark
  const lastStableOffset = Number(reader.readInt64())
  reader.skip(8) // log start offset
  const aborted = reader.readArray(() => ({
    producerId: reader.readInt64(),
    firstOffset: Number(reader.readInt64()),
  }))
  reader.skip(4) // preferred read replica
  const records = readRecords(reader)
  let divergesAt: number | undefined
  readKnownTaggedFields(reader, {
    0: (divergingEpoch) => {
      divergesAt = Number(divergingEpoch.skip(4).readInt64())
    },
  })
  return { topicId, partition, errorCode, lastStableOffset, aborted, records, divergesAt }
}

function readRecords(reader: Reader): Buffer {
  // The length is written plus one, and 0 stands for none.
  const length = Math.max(reader.readUnsignedVarInt() - 1, 0)
  const start = reader.position
  reader.skip(length)
  if (!fillsFetchBuffer(length)) return reader.buffer.slice(start, start + length)
  return copyToFetchBuffer(reader.buffer.subarray(start, start + length).buffers)
}
