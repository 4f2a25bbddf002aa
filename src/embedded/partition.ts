import type { InputBatch } from '../engine/ports/log.ts'
import { encodeBatch, type OutputRecord } from '../kafka/record-batch/encode.ts'
import { readBatch } from '../kafka/record-batch/read.ts'
import { rebased } from '../kafka/record-batch/rebase.ts'
import type { Shelf } from './shelf.ts'

/** A batch ends with the record that takes it to this size. */
export const BATCH_BYTES: number = 256 * 1024
const RECORD_BYTES = 16

/** About what a record takes in a batch. */
export function sizeOf({ key, value }: OutputRecord): number {
  return RECORD_BYTES + (key?.length ?? 0) + (value?.length ?? 0)
}

/** One partition of the embedded log. */
export class Partition {
  /** The offset of the next record to be written. */
  end = 0
  readonly #shelf: Shelf
  readonly #grew: () => void
  readonly #batches: { nextOffset: number; load: () => Buffer }[] = []

  constructor(shelf: Shelf, grew: () => void) {
    this.#shelf = shelf
    this.#grew = grew
  }

  append(records: OutputRecord[]): void {
    for (let start = 0; start < records.length; ) {
      let end = start
      for (let bytes = 0; end < records.length && bytes < BATCH_BYTES; end++) bytes += sizeOf(records[end]!)
      this.appendBatch(encodeBatch(records.slice(start, end)))
      start = end
    }
  }

  appendBatch(batch: Buffer): void {
    const bytes = rebased(batch, this.end)
    this.end = readBatch(bytes).nextOffset
    this.#batches.push({ nextOffset: this.end, load: this.#shelf(bytes) })
    this.#grew()
  }

  /** The batch that holds an offset below `end`. */
  batchAt(offset: number): InputBatch {
    let low = 0
    for (let high = this.#batches.length - 1; low < high; ) {
      const middle = (low + high) >> 1
      if (this.#batches[middle]!.nextOffset > offset) high = middle
      else low = middle + 1
    }
    return readBatch(this.#batches[low]!.load())
  }
}
