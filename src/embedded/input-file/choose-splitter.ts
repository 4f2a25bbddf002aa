import { ArraySplitter } from './array-splitter.ts'
import { LineSplitter } from './line-splitter.ts'
import { Malformed, type Splitter } from './splitter.ts'

/** Patterns on the first bytes, read one character per byte, of files that get mistaken for input. */
const OTHER_FILES: [RegExp, string][] = [
  [/^(?:\xff\xfe|\xfe\xff|.\0.\0|\0.\0.)/s, 'it is UTF-16 text. Save it as UTF-8'],
  [
    /^(?:.\x8b|PK[^ -~]|\(\xb5\/\xfd)/s,
    'it is compressed, or a spreadsheet. Unpack it, or export it as JSON',
  ],
  [
    /^\s*\{[ \t]*\r?\n\s*"/,
    'an object is spread over several lines. Write an array of records, or one per line, as jq -c does',
  ],
]

/** Tells JSON Lines from a JSON array by the start of the file, and refuses what is plainly neither. */
export function chooseSplitter(head: Buffer): Splitter {
  const text = head.toString('latin1')
  const start = text.search(/[^ \t\r\n]/)
  if (start < 0) return new LineSplitter()

  const line = text.slice(0, start).split('\n').length
  for (const [pattern, cause] of OTHER_FILES) if (pattern.test(text)) throw new Malformed(line, cause)
  if (text[start] === '[') return new ArraySplitter()
  // A bad first line is only a bad record, if objects follow.
  const firstLine = /.*/.exec(text.slice(start))![0]
  if (text[start] === '{' || /^\{.*\}/m.test(text) || isJson(firstLine)) return new LineSplitter()
  const kind = /[,;\t]/.test(firstLine) ? 'it looks like CSV' : 'it is not JSON'
  throw new Malformed(line, `${kind}. Convert it to JSON Lines or a JSON array`)
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text)
    return true
  } catch {
    return false
  }
}
