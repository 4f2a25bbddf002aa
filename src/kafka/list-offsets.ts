import { createAPI, listOffsetsV7, type Reader } from '@platformatic/kafka'
import type { Broker } from './broker.ts'

/** Kafka's isolation level that hides open and aborted transactions. */
export const READ_COMMITTED = 1
const READ_UNCOMMITTED = 0

const TIMESTAMP = { start: -2n, end: -1n }

/** One partition's answer. */
export interface ListedOffset {
  partition: number
  errorCode: number
  offset: number
}

// The client's parser builds two exceptions for an error code, and one caller expects a code at each fetch.
function parse(_correlationId: number, _key: number, _version: number, reader: Reader): ListedOffset[] {
  reader.readInt32() // throttle time
  const topics = reader.readArray(() => {
    reader.readString()
    return reader.readArray(() => {
      const partition = reader.readInt32()
      const errorCode = reader.readInt16()
      reader.readInt64() // timestamp
      const offset = Number(reader.readInt64())
      reader.readInt32() // leader epoch
      return { partition, errorCode, offset }
    })
  })
  return topics.flat()
}

const VERSIONS = [9, 8, 7, 6].map((version) =>
  createAPI<Parameters<typeof listOffsetsV7.createRequest>, ListedOffset[]>(
    listOffsetsV7.api.key,
    version,
    listOffsetsV7.createRequest,
    parse,
  ),
)

/** Asks a leader where its partitions start, end or reach a time, for a read-committed reader or with open transactions. */
export function listOffsets(
  leader: Broker,
  topic: string,
  partitions: number[],
  edge: 'start' | 'end' | number,
  withOpen = false,
): Promise<ListedOffset[]> {
  const wanted = partitions.map((partitionIndex) => ({
    partitionIndex,
    currentLeaderEpoch: -1,
    timestamp: typeof edge === 'number' ? BigInt(edge) : TIMESTAMP[edge],
  }))
  return leader.call(VERSIONS, -1, withOpen ? READ_UNCOMMITTED : READ_COMMITTED, [
    { name: topic, partitions: wanted },
  ])
}
