// Working off a backlog, each fetch fills megabytes. Fresh memory for each costs a page fault for every 20
// records, which is half of the Kafka thread's time. So those buffers are used again.
import { free } from '../../state/free.ts'

/** Kafka passes this limit for the first batch of a response, so a batch of any size arrives. */
export const RESPONSE_MAX_BYTES: number = 4 * 1024 * 1024
/** Queues count records and not their buffers, so a buffer must be nearly full. */
const LEAST_BYTES = 0.9 * RESPONSE_MAX_BYTES
const MAX_SPARES = 2

const spares: ArrayBuffer[] = []

export function fillsFetchBuffer(length: number): boolean {
  return length >= LEAST_BYTES && length <= RESPONSE_MAX_BYTES
}

/** Joins chunks whose length fills a fetch buffer. */
export function copyToFetchBuffer(chunks: Buffer[]): Buffer {
  const spare = spares.pop()
  const bytes = spare === undefined ? Buffer.allocUnsafeSlow(RESPONSE_MAX_BYTES) : Buffer.from(spare)
  return bytes.subarray(
    0,
    chunks.reduce((at, chunk) => at + chunk.copy(bytes, at), 0),
  )
}

export function isFetchBuffer(buffer: ArrayBufferLike): boolean {
  return buffer.byteLength === RESPONSE_MAX_BYTES
}

/** Takes back a fetch buffer that nothing reads any more. */
export function reuseFetchBuffer(buffer: ArrayBuffer): void {
  if (spares.length < MAX_SPARES) spares.push(buffer)
  else free(new DataView(buffer))
}
