import { RecordBatch } from '../record-batch/read.ts'

/** Verified batches on their way to another thread: one allocation, and where each batch starts and ends in it. */
export interface Parcel {
  buffer: ArrayBuffer
  bounds: number[]
}

/** The batches must not be read again once the parcel has been sent. There is at least one. */
export function packBatches(batches: RecordBatch[]): Parcel {
  const { bytes, freesBuffer } = batches.at(-1)!
  if (freesBuffer) {
    const bounds = batches.flatMap(({ bytes }) => [bytes.byteOffset, bytes.byteOffset + bytes.length])
    return { buffer: bytes.buffer as ArrayBuffer, bounds }
  }
  const copy = new Uint8Array(batches.reduce((size, batch) => size + batch.size, 0))
  let end = 0
  const bounds = batches.flatMap((batch) => {
    copy.set(batch.bytes, end)
    end += batch.size
    return [end - batch.size, end]
  })
  return { buffer: copy.buffer, bounds }
}

/** `free` is called once the last of the batches has been read. */
export function unpackBatches(
  { buffer, bounds }: Parcel,
  origin: string,
  free: RecordBatch['free'],
): RecordBatch[] {
  const batches: RecordBatch[] = []
  for (let i = 0; i < bounds.length; i += 2) {
    batches.push(new RecordBatch(Buffer.from(buffer, bounds[i], bounds[i + 1]! - bounds[i]!), origin))
  }
  const last = batches.at(-1)!
  last.freesBuffer = true
  last.free = free
  return batches
}
