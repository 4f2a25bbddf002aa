/** Past this length, the runtime makes a string faster. */
const SHORT = 32

type Reader = (bytes: Buffer, at: number) => string | undefined

const readers: (Reader | undefined)[] = Array.from({ length: SHORT + 1 })

/** The text of `bytes[start, end)` if that is short and all ASCII, in a third of the time of `toString`. */
export function shortAscii(bytes: Buffer, start: number, end: number): string | undefined {
  const length = end - start
  if (length > SHORT) return undefined
  readers[length] ??= compile(length)
  return readers[length](bytes, start)
}

/** A call with a fixed count of arguments is the fastest way to a string that is not a slice of another. */
function compile(length: number): Reader {
  const codes = Array.from({ length }, (_, i) => `code${i}`)
  const source = `${codes.map((code, i) => `const ${code} = bytes[at + ${i}]`).join('\n')}
    if ((${[0, ...codes].join(' | ')}) < 0x80) return String.fromCharCode(${codes.join(', ')})`
  try {
    return new Function('bytes', 'at', source) as Reader
  } catch {
    // Node was started with --disallow-code-generation-from-strings.
    return () => undefined
  }
}
