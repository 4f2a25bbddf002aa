import type { Header } from '../../engine/ports/log.ts'
import { MillraceError } from '../../error.ts'
import { ByteWriter } from '../../state/byte-writer.ts'
import { freeIfWhole } from '../../state/free.ts'
import { copySpan, type Span } from '../../state/span.ts'
import { writeUtf8 } from '../../state/write-utf8.ts'
import { HEADER_SIZE } from './layout.ts'
import { varintSize, writeVarint } from './varint.ts'

/** The encoded records of one batch, and what its header says of them. */
export interface Run {
  records: Buffer
  count: number
  baseTimestamp: number
  maxTimestamp: number
}

type Cut = Omit<Run, 'records'> & { start: number; end: number }

/** The most that a record takes beside its fields: its length, attributes and two deltas. */
const MAX_FRAMING = 5 + 1 + 8 + 5

/** What a record's key, value and headers take in a batch. */
export function fieldsSize(key: Span | null, value: Span | null, headers: readonly Header[]): number {
  let size = fieldSize(key?.length ?? -1) + fieldSize(value?.length ?? -1) + varintSize(headers.length)
  for (let i = 0; i < headers.length; i++) {
    const header = headers[i]!
    size += fieldSize(Buffer.byteLength(header.key)) + fieldSize(header.value?.length ?? -1)
  }
  return size
}

/** The size of an uncompressed batch that holds one record, whose fields take `fields` bytes. */
export function loneBatchSize(fields: number): number {
  return HEADER_SIZE + fieldSize(3 + fields)
}

function fieldSize(length: number): number {
  return length < 0 ? 1 : varintSize(length) + length
}

/** Encodes the records of one partition, and cuts them into runs. */
export class BatchWriter {
  readonly #out: ByteWriter
  readonly #cuts: Cut[] = []
  readonly #open: Cut = emptyCut()
  readonly #marked: Cut = emptyCut()
  #markedCuts = 0

  constructor(capacity = 0) {
    this.#out = new ByteWriter(Math.max(capacity, 512))
  }

  /** `fields` is the record's `fieldsSize`. No batch passes `limit` bytes, unless it holds just one record. */
  append(
    key: Span | null,
    value: Span | null,
    timestamp: number,
    headers: readonly Header[],
    fields: number,
    limit: number,
  ): void {
    if (!Number.isSafeInteger(timestamp) || timestamp < -1) throw badTimestamp(timestamp)
    const out = this.#out
    const open = this.#open
    if (open.count > 0 && HEADER_SIZE + open.end - open.start + MAX_FRAMING + fields > limit) this.#cut()
    if (open.count === 0) open.baseTimestamp = open.maxTimestamp = timestamp
    else if (timestamp > open.maxTimestamp) open.maxTimestamp = timestamp

    out.reserve(MAX_FRAMING + fields)
    const { bytes } = out
    const delta = timestamp - open.baseTimestamp
    let at = writeVarint(bytes, out.length, 1 + varintSize(delta) + varintSize(open.count) + fields)
    bytes[at++] = 0
    at = writeVarint(bytes, at, delta)
    at = writeVarint(bytes, at, open.count++)
    at = writeSpan(out, at, key)
    at = writeSpan(out, at, value)
    at = writeVarint(bytes, at, headers.length)
    for (let i = 0; i < headers.length; i++) at = writeHeader(bytes, at, headers[i]!)
    open.end = out.length = at
  }

  /** Sets the point that `rollBack` returns to. */
  mark(): void {
    copyCut(this.#open, this.#marked)
    this.#markedCuts = this.#cuts.length
  }

  rollBack(): void {
    copyCut(this.#marked, this.#open)
    this.#cuts.length = this.#markedCuts
    this.#out.length = this.#open.end
  }

  /** All that has been written. The runs share the writer's memory. */
  runs(): Run[] {
    return [...this.#cuts, this.#open]
      .filter(({ count }) => count > 0)
      .map(({ start, end, ...run }) => ({ ...run, records: this.#out.bytes.subarray(start, end) }))
  }

  /** Neither the writer nor its runs may be used afterwards. */
  free(): void {
    freeIfWhole(this.#out.bytes)
  }

  #cut(): void {
    this.#cuts.push({ ...this.#open })
    this.#open.start = this.#open.end
    this.#open.count = 0
  }
}

// The times start as doubles, so that the object keeps its shape.
function emptyCut(): Cut {
  return { start: 0, end: 0, count: 0, baseTimestamp: Number.NaN, maxTimestamp: Number.NaN }
}

function copyCut(from: Cut, to: Cut): void {
  to.start = from.start
  to.end = from.end
  to.count = from.count
  to.baseTimestamp = from.baseTimestamp
  to.maxTimestamp = from.maxTimestamp
}

function writeSpan(out: ByteWriter, at: number, field: Span | null): number {
  if (field === null) return writeVarint(out.bytes, at, -1)
  return copySpan(field, out, writeVarint(out.bytes, at, field.length))
}

function writeHeader(bytes: Buffer, start: number, { key, value }: Header): number {
  let at = writeVarint(bytes, start, Buffer.byteLength(key))
  at = writeVarint(bytes, writeUtf8(bytes, at, key), value?.length ?? -1)
  if (value === null) return at
  bytes.set(value, at)
  return at + value.length
}

function badTimestamp(timestamp: number): MillraceError {
  const message = `The timestamp ${timestamp} cannot be written. Give whole milliseconds since 1970.`
  return new MillraceError('BAD_TIMESTAMP', message)
}
