/** Decodes a payload from the middle of a larger buffer, between bytes that would change its meaning. */
export function decode(format, payload) {
  const bytes = Buffer.concat([Buffer.from('19'), Buffer.from(payload), Buffer.from('91"}]')])
  return format.decode(bytes, 2, bytes.length - 5)
}
