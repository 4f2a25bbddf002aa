/** Frees a buffer that has its allocation to itself. Left to the collector, these cause full collections. */
export function free({ buffer, length }: Buffer): void {
  if (length > 0 && length === buffer.byteLength) (buffer as ArrayBuffer).transfer(0)
}
