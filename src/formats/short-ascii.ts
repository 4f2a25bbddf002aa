/** Past this length, the runtime makes a string faster. */
const SHORT = 32

type Reader = (bytes: Buffer, at: number) => string | undefined

const checking: (Reader | undefined)[] = Array.from({ length: SHORT + 1 })
const trusting: (Reader | undefined)[] = Array.from({ length: SHORT + 1 })

/** The text of `bytes[start, end)` if that is short and all ASCII, in a third of the time of `toString`. */
export function shortAscii(bytes: Buffer, start: number, end: number): string | undefined {
  const length = end - start
  if (length > SHORT) return undefined
  checking[length] ??= compile(length, true)
  return checking[length](bytes, start)
}

/** The text of `bytes[start, end)`, which the caller has found to be ASCII. */
export function knownAscii(bytes: Buffer, start: number, end: number): string {
  const length = end - start
  if (length > SHORT) return bytes.toString('latin1', start, end)
  trusting[length] ??= compile(length, false)
  return trusting[length](bytes, start) ?? bytes.toString('latin1', start, end)
}

/** A call with a fixed count of arguments is the fastest way to a string that is not a slice of another. */
function compile(length: number, checks: boolean): Reader {
  const codes = Array.from({ length }, (_, i) => `code${i}`)
  const source = `${codes.map((code, i) => `const ${code} = bytes[at + ${i}]`).join('\n')}
    ${checks ? `if ((${[0, ...codes].join(' | ')}) < 0x80)` : ''} return String.fromCharCode(${codes.join(', ')})`
  try {
    return new Function('bytes', 'at', source) as Reader
  } catch {
    // Node was started with --disallow-code-generation-from-strings.
    return () => undefined
  }
}
