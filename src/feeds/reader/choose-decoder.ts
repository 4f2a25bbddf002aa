import { HEAD_SIZE } from './content.ts'
import { ArraySplitter } from './json/array-splitter.ts'
import { LineSplitter } from './json/line-splitter.ts'
import type { Splitter } from './json/splitter.ts'
import { Malformed } from './malformed.ts'
import type { ReadOptions } from './options.ts'
import type { Decoder } from './row.ts'

const TABLE_NAME = /\.(?:csv|tsv|tab)(?:\.gz)?$/i
const JSON_NAME = /\.(?:json|jsonl|ndjson)(?:\.gz)?$/i

/** Tells CSV, JSON Lines and a JSON array apart by a file's start and name, and refuses what is plainly none. */
export async function chooseDecoder(name: string, head: Buffer, options: ReadOptions): Promise<Decoder> {
  const text = head.toString('latin1', 0, HEAD_SIZE)
  const start = text.search(/[^ \t\r\n]/)
  if (start < 0 && !TABLE_NAME.test(name)) return ofJson(new LineSplitter(options.recordMib))

  const line = text.slice(0, start).split('\n').length
  for (const [pattern, cause] of otherFiles(options)) if (pattern.test(text)) throw new Malformed(line, cause)
  // A table may start with a number or with a title in brackets, and JSON records may have a table's name.
  if (!TABLE_NAME.test(name) || /^\s*(?:\[\s*)?\{\s*"/.test(text)) {
    if (text[start] === '[') return ofJson(new ArraySplitter(options.recordMib))
    // A bad first line is only a bad record, if objects follow.
    const firstLine = /.*/.exec(text.slice(start))![0]
    if (text[start] === '{' || /^\{.*\}/m.test(text) || isJson(firstLine)) {
      return ofJson(new LineSplitter(options.recordMib))
    }
    if (JSON_NAME.test(name)) {
      const isTable = /[,;\t]/.test(firstLine)
      const cause = 'it is not JSON. Convert it to JSON Lines or a JSON array'
      throw new Malformed(line, isTable ? 'it looks like CSV. Give it a name that ends in .csv' : cause)
    }
    if (text[start] === '<' || !(options.delimiter || options.columns || /[,;\t|]/.test(text))) {
      throw new Malformed(line, 'it is not JSON, CSV or TSV. If it is one column, end its name in .csv')
    }
  }
  const { CsvDecoder } = await import('./csv/decoder.ts')
  // A byte order mark has been taken from the head.
  return new CsvDecoder(text, head.length < HEAD_SIZE - 3, options)
}

/** Patterns on the first bytes, read one character per byte, of files that get mistaken for input. */
function otherFiles({ spell }: ReadOptions): [RegExp, string][] {
  const utf16 = (label: string): string =>
    `it is UTF-16 text. Set ${spell('encoding', label)}, or save it as UTF-8`
  return [
    [/^(?:\xff\xfe|.\0.\0)/s, utf16('utf-16le')],
    [/^(?:\xfe\xff|\0.\0.)/s, utf16('utf-16be')],
    [
      /^(?:.\x8b\cH|PK\cC\cD|\(\xb5\/\xfd|BZh\d1AY|\xfd7zXZ|\xd0\xcf\cQ\xe0)/s,
      'it is a spreadsheet, or compressed by other means than gzip. Unpack it, or export it as CSV',
    ],
    [
      /^\s*\{[ \t]*\r?\n\s*"/,
      'an object is spread over several lines. Write an array of records, or one per line, as jq -c does',
    ],
  ]
}

/** JSON records keep their bytes. */
function ofJson(splitter: Splitter): Decoder {
  return {
    heading: '',
    push: (chunk) => splitter.push(chunk),
    finish: () => splitter.finish(),
    mayBeCut: (last) => last.some(({ raw }) => !raw.endsWith('}') || !isJson(raw)),
    convert(pieces, { bytes }) {
      let end = -1
      const rows = pieces.map(({ line, raw, problem }) => {
        const start = end + 1
        end = start + raw.length
        return { line, raw, problem, bytes, start, end }
      })
      return { rows }
    },
  }
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text)
    return true
  } catch {
    return false
  }
}
