import { Halt } from '../../error.ts'
import { ATTRIBUTE, FIELD, PREFIX_SIZE } from './layout.ts'
import { type RecordBatch, readBatch } from './read.ts'

/** A transaction that a fetch response lists as aborted. */
export interface AbortedTransaction {
  producerId: bigint
  firstOffset: number
}

/** What a fetched range holds for a read-committed reader. */
export interface Split {
  /** The batches that hold committed data. */
  batches: RecordBatch[]
  /** Where the next fetch starts. */
  next: number
  /** The leader epoch of the last batch before `next`, or -1 if there was none. */
  leaderEpoch: number
  /** Why the batch at `next` could not be read. The batches before it are sound. */
  fault: Halt | undefined
}

/** Splits the bytes that were fetched at offset `from`. The last batch may be cut short, and is left out. */
export function splitBatches(
  bytes: Buffer,
  from: number,
  aborted: AbortedTransaction[],
  origin: string,
): Split {
  const split: Split = { batches: [], next: from, leaderEpoch: -1, fault: undefined }
  const isCommittedData = committedFilter(aborted)
  for (let start = 0; start + PREFIX_SIZE <= bytes.length; ) {
    const end = start + PREFIX_SIZE + Math.max(bytes.readInt32BE(start + FIELD.length), 0)
    if (end > bytes.length) break
    let batch: RecordBatch
    try {
      batch = readBatch(bytes.subarray(start, end), origin)
    } catch (error) {
      if (!(error instanceof Halt)) throw error
      split.fault = error
      break
    }
    start = end
    const wanted = isCommittedData(batch)
    if (batch.nextOffset <= split.next) continue
    if (wanted && batch.records > 0) split.batches.push(batch)
    split.next = batch.nextOffset
    split.leaderEpoch = batch.bytes.readInt32BE(FIELD.leaderEpoch)
  }
  return split
}

/** The filter must see every batch, in order: a producer is aborted from `firstOffset` to its next marker. */
function committedFilter(aborted: AbortedTransaction[]): (batch: RecordBatch) => boolean {
  const ahead = aborted.toSorted((a, b) => b.firstOffset - a.firstOffset)
  const aborting = new Set<bigint>()
  return (batch) => {
    const control = (batch.attributes & ATTRIBUTE.control) !== 0
    if ((batch.attributes & ATTRIBUTE.transactional) === 0) return !control
    while (ahead.length > 0 && ahead.at(-1)!.firstOffset < batch.nextOffset)
      aborting.add(ahead.pop()!.producerId)
    const producerId = batch.bytes.readBigInt64BE(FIELD.producerId)
    if (control) aborting.delete(producerId)
    return !control && !aborting.has(producerId)
  }
}
