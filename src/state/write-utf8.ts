/** Up to this length, a loop is faster than a call to the runtime. */
const SHORT = 24

/** Writes `text` where there is room for it, and returns the position after it. */
export function writeUtf8(bytes: Buffer, at: number, text: string): number {
  if (text.length > SHORT) return at + bytes.write(text, at)
  for (let i = 0; i < text.length; i++) {
    const code = text.charCodeAt(i)
    if (code >= 0x80) return at + bytes.write(text, at)
    bytes[at + i] = code
  }
  return at + text.length
}
