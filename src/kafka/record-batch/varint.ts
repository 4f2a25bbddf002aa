/** The bytes that `writeVarint` takes for a value. */
export function varintSize(value: number): number {
  const magnitude = value < 0 ? -value - 1 : value
  let size = 1
  for (let limit = 64; magnitude >= limit; limit *= 128) size++
  return size
}

/** Zigzag, by arithmetic and with the sign kept apart, so that it is exact up to 2^53 and not just 2^31. */
export function writeVarint(bytes: Buffer, start: number, value: number): number {
  // Most of a record's varints take one byte, which needs no division.
  if (value >= 0 && value < 64) {
    bytes[start] = value << 1
    return start + 1
  }
  const magnitude = value < 0 ? -value - 1 : value
  let at = start
  let byte = ((magnitude & 0x3f) << 1) | (value < 0 ? 1 : 0)
  for (let rest = Math.floor(magnitude / 64); rest > 0; rest = Math.floor(rest / 128)) {
    bytes[at++] = byte | 0x80
    byte = rest & 0x7f
  }
  bytes[at] = byte
  return at + 1
}
