// The one format of changelog blobs, snapshot chunks and buffered rows: a run of entries, each written as
//   key length (int32 LE) | value length (int32 LE) | key | value
// In state, entries are in key order, a key starts with its store's id (uint16 BE), and an empty value deletes.
import type { ByteWriter } from './byte-writer.ts'
import { copySpan, Span } from './span.ts'

export const ENTRY_HEADER_BYTES = 8

export function writeEntry(writer: ByteWriter, key: Span, value: Span): void {
  writer.reserve(ENTRY_HEADER_BYTES + key.length + value.length)
  const at = writer.length
  writer.view.setInt32(at, key.length, true)
  writer.view.setInt32(at + 4, value.length, true)
  writer.length = copySpan(value, writer, copySpan(key, writer, at + ENTRY_HEADER_BYTES))
}

/** One entry of a run. */
export class Entry {
  readonly key: Span = new Span()
  readonly value: Span = new Span()

  /** Points at the entry that starts at `at`. */
  read(source: { bytes: Buffer; view: DataView }, at: number): this {
    const keyStart = at + ENTRY_HEADER_BYTES
    const keyEnd = keyStart + source.view.getInt32(at, true)
    this.key.within(source, keyStart, keyEnd)
    this.value.within(source, keyEnd, keyEnd + source.view.getInt32(at + 4, true))
    return this
  }
}

/** Walks a run from its start. */
export class EntryReader extends Entry {
  readonly #run: Span

  constructor(entries: Buffer) {
    super()
    this.#run = new Span(entries)
  }

  next(): boolean {
    if (this.value.end === this.#run.end) return false
    this.read(this.#run, this.value.end)
    return true
  }
}

/** Cuts entries into runs of at most `count`. */
export function splitEntries(entries: Buffer, count: number): Buffer[] {
  const runs: Buffer[] = []
  const reader = new EntryReader(entries)
  for (let start = 0; start < entries.length; start = reader.value.end) {
    for (let taken = 0; taken < count && reader.next(); ) taken++
    runs.push(entries.subarray(start, reader.value.end))
  }
  return runs
}
