/**
 * Gives a buffer's whole allocation back at once. Nothing may read any part of it afterwards. The collector
 * frees a buffer that has lived for a while only in a full collection, so garbage would double a worker's memory.
 */
export function free({ buffer }: ArrayBufferView): void {
  // A small buffer may be a part of Node's shared pool.
  if (buffer.byteLength > Buffer.poolSize) (buffer as ArrayBuffer).transfer(0)
}

/** The same for a buffer that may be a part of something else, and is then left alone. */
export function freeIfWhole(bytes: Uint8Array): void {
  if (bytes.length > 0 && bytes.length === bytes.buffer.byteLength) (bytes.buffer as ArrayBuffer).transfer(0)
}
