import type { Inbox, ReadRequest } from '../../engine/ports/log.ts'
import type { Halt } from '../../error.ts'
import { errorName } from '../error-code.ts'
import { badBatch, originOf } from '../record-batch/bad-batch.ts'
import { RecordBatch } from '../record-batch/read.ts'
import { splitBatches } from '../record-batch/split.ts'
import type { FetchedPartition } from './api.ts'
import { isFetchBuffer } from './fetch-buffers.ts'
import { truncated } from './halts.ts'

/** A batch may have been damaged on its way, so it is fetched this often before it counts as bad. */
const READ_ATTEMPTS = 3

/** The name of a partition in maps. */
export function partitionKey(topicId: string, partition: number): string {
  return `${topicId}/${partition}`
}

/** One subscription's place in its partition. */
export class PartitionReader {
  readonly request: ReadRequest
  readonly key: string
  /** Where the next fetch starts. */
  offset: number
  /** The end of the partition, as last heard. */
  end = Number.POSITIVE_INFINITY
  /** The leader's epoch, as the metadata had it. A leader that has been replaced refuses it. */
  leaderEpoch = -1
  /** The epoch of the batch before `offset`, by which the leader tells whether its log was cut back. */
  lastFetchedEpoch = -1
  /** Failures since the last good response. */
  failures = 0
  closed = false
  private readonly inbox: Inbox
  private readonly origin: string
  private readonly onClose: () => void
  private badReads = 0

  constructor(request: ReadRequest, inbox: Inbox, onClose: () => void) {
    this.request = request
    this.inbox = inbox
    this.onClose = onClose
    this.key = partitionKey(request.topic.id, request.partition)
    this.origin = originOf(request)
    this.offset = request.offset
  }

  get isBehind(): boolean {
    return this.offset < this.end
  }

  hasRoom(): boolean {
    return this.inbox.hasRoom()
  }

  /** Pushes what was fetched at `offset`, or halts. Returns false for an error code that is not its to handle. */
  take(fetched: FetchedPartition, fetchMs: number): boolean {
    if (errorName(fetched.errorCode) === 'CORRUPT_MESSAGE') {
      this.badRead(badBatch(this.origin, this.offset, 'the broker finds it corrupt'))
    } else if (fetched.errorCode !== 0) {
      return false
    } else if (fetched.divergesAt !== undefined) {
      this.halt(truncated(this.request, this.offset, fetched.divergesAt))
    } else {
      this.push(fetched, fetchMs)
    }
    return true
  }

  halt(halt: Halt): void {
    if (this.closed) return
    this.close()
    this.inbox.fail(halt)
  }

  close(): void {
    if (this.closed) return
    this.closed = true
    this.onClose()
  }

  private push({ records, aborted, lastStableOffset }: FetchedPartition, fetchMs: number): void {
    const { batches, next, leaderEpoch, fault } = splitBatches(records, this.offset, aborted, this.origin)
    if (next > this.offset) {
      this.offset = next
      this.lastFetchedEpoch = leaderEpoch
      this.badReads = 0
    }
    this.failures = 0
    // The broker notes the end before it reads, so the records may pass it.
    this.end = Math.max(lastStableOffset, next)
    const isOwnBuffer = records.length === records.buffer.byteLength || isFetchBuffer(records.buffer)
    if (batches.length > 0) batches.at(-1)!.freesBuffer = isOwnBuffer
    this.inbox.push(this.unpinned(batches), next, this.end, fetchMs)
    if (fault) this.badRead(fault)
  }

  /** Queues count `size`. Batches that would keep alive more than twice that are copied out of their buffer. */
  private unpinned(batches: RecordBatch[]): RecordBatch[] {
    const size = batches.reduce((sum, batch) => sum + batch.size, 0)
    if (size === 0 || batches[0]!.bytes.buffer.byteLength <= 2 * size) return batches
    return batches.map(({ bytes }) => new RecordBatch(Buffer.from(new Uint8Array(bytes).buffer), this.origin))
  }

  private badRead(fault: Halt): void {
    if (++this.badReads >= READ_ATTEMPTS) this.halt(fault)
  }
}
