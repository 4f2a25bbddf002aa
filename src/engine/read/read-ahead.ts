import type { Source } from '../../dsl/graph.ts'
import { NotReady } from '../../error.ts'
import type { Input } from '../input.ts'
import type { Header, InputRecord } from '../ports/log.ts'

/** A run ends at so many records, or once they pass so many bytes. It never leaves its fetched batch. */
const RUN_RECORDS = 32
const RUN_BYTES = 32 * 1024

/** A record that its cursor has passed. */
export class EarlyRecord implements InputRecord {
  // Only declared, or each would first be defined as undefined.
  declare readonly bytes: Buffer
  declare readonly offset: number
  declare readonly timestamp: number
  declare readonly keyStart: number
  declare readonly keyEnd: number
  declare readonly valueStart: number
  declare readonly valueEnd: number
  declare readonly headers: () => Header[]
  /** Whether `key` and `value` are decoded, and no callback has had them. */
  isDecoded = false
  key: unknown = null
  value: unknown = null

  constructor(record: InputRecord) {
    this.bytes = record.bytes
    this.offset = record.offset
    this.timestamp = record.timestamp
    this.keyStart = record.keyStart
    this.keyEnd = record.keyEnd
    this.valueStart = record.valueStart
    this.valueEnd = record.valueEnd
    this.headers = record.keepHeaders()
  }

  keepHeaders(): () => Header[] {
    return this.headers
  }
}

/**
 * Decodes a source's records in short runs, ahead of their units. The code of a record's whole way does not fit the
 * processor's instruction caches, and taking it in two loops saves a sixth of the time.
 */
export class ReadAhead {
  readonly #input: Input
  readonly #source: Source
  #run: EarlyRecord[] = []
  #taken = 0
  /** What the cursor threw after the run's last record. */
  #fault: { error: unknown } | undefined

  constructor(input: Input, source: Source) {
    this.#input = input
    this.#source = source
  }

  /** As `Input.next`. */
  next(): EarlyRecord | undefined {
    return this.#taken < this.#run.length ? this.#run[this.#taken++] : this.#nextRun()
  }

  #nextRun(): EarlyRecord | undefined {
    if (this.#fault !== undefined) throw this.#fault.error
    if (this.#taken > 0) this.#run = []
    this.#taken = 0
    const first = this.#input.next()
    if (first === undefined) return undefined
    const run: EarlyRecord[] = []
    const limit = first.valueEnd + RUN_BYTES
    try {
      for (let cursor: InputRecord | undefined = first; cursor; cursor = this.#input.nextInBatch()) {
        const record = new EarlyRecord(cursor)
        run.push(record)
        if (!this.#decode(record) || run.length === RUN_RECORDS || record.valueEnd > limit) break
      }
    } catch (error) {
      this.#fault = { error }
    }
    this.#run = run
    return this.next()
  }

  /** Returns false if a format throws. It will again when the record's turn has come. */
  #decode(record: EarlyRecord): boolean {
    try {
      record.key = decodeKey(record, this.#source)
      record.value = decodeValue(record, this.#source)
      record.isDecoded = true
    } catch (error) {
      if (error instanceof NotReady) error.ready.catch(() => {})
    }
    return record.isDecoded
  }
}

export function decodeKey({ bytes, keyStart, keyEnd }: InputRecord, { key }: Source): unknown {
  return keyStart < 0 ? null : key.decode(bytes, keyStart, keyEnd)
}

export function decodeValue({ bytes, valueStart, valueEnd }: InputRecord, { value }: Source): unknown {
  return valueStart < 0 ? null : value.decode(bytes, valueStart, valueEnd)
}
