import type { Columns, SinkStep } from '../../dsl/sinks.ts'
import type { RowBuffer, Rows, SourceRecord } from '../../engine/ports/sink.ts'
import { ByteWriter } from '../../state/byte-writer.ts'
import type { KeyNotes } from '../../state/cache.ts'
import { Entry } from '../../state/entries.ts'
import { EntryTable } from '../../state/entry-table.ts'
import { free } from '../../state/free.ts'
import { DELETES, flagsOf, mergeRows, WHOLE } from './row-bytes.ts'
import { RowEncoder } from './row-encoder.ts'
import type { TableSink } from './table-sink.ts'

const FIRST_BYTES = 256

export interface TableRows extends Rows {
  entries: Buffer
  /** Merged rows have one entry for each key, in key order. Others are in the order in which they take effect. */
  isMerged: boolean
  /** One for each row, or none. */
  origins: SourceRecord[]
}

/** Holds one task's rows for one table as bytes. */
export class TableBuffer implements RowBuffer {
  readonly #sink: TableSink
  readonly #encoder: RowEncoder
  readonly #merged = new EntryTable()
  /** The rows that are kept unmerged, and after them those of the running unit. */
  #list = new ByteWriter(FIRST_BYTES)
  #keptBytes = 0
  #origins: SourceRecord[] = []
  #count = 0
  readonly #row = new Entry()

  /** For each key, the position of its merged row. They save a fifth of the time of a record of a total. */
  readonly #notes: KeyNotes | undefined
  /** Of the running unit's first row: its record's key, and its noted position or 0. */
  #firstKey: unknown
  #firstAt = 0

  constructor(sink: TableSink, notes: KeyNotes | undefined) {
    this.#notes = notes
    this.#sink = sink
    this.#encoder = new RowEncoder(sink)
  }

  get bytes(): number {
    return this.#keptBytes + this.#merged.bytes
  }

  stage(step: SinkStep, key: unknown, columns: Columns | null): void {
    let isKnown = false
    if (this.#list.length === 0) {
      this.#firstKey = step.kind === 'upsert' && typeof step.key === 'string' ? key : undefined
      const at = this.#notes?.noteOf(this.#firstKey) ?? 0
      isKnown = at !== 0 && this.#merged.isChanged(at)
      this.#firstAt = isKnown ? at : 0
    }
    this.#encoder.encode(this.#list, step, key, columns, isKnown)
  }

  keep(origin: SourceRecord | undefined): void {
    const list = this.#list
    const merges = origin === undefined && this.#sink.isKeyExact
    for (let at = this.#keptBytes; at < list.length; at = this.#row.value.end) {
      const row = this.#row.read(list, at)
      if (!merges) this.#count++
      else if (at > 0) this.#merge(row, 0)
      else this.#note(this.#merge(row, this.#firstAt))
      if (origin !== undefined) this.#origins.push(origin)
    }
    if (merges) this.undo()
    else this.#keptBytes = list.length
  }

  undo(): void {
    this.#list.length = this.#keptBytes
  }

  presort(): boolean {
    return this.#merged.sortChanges()
  }

  drain(): TableRows {
    const isMerged = this.#keptBytes === 0
    const entries = isMerged ? this.#merged.drain() : this.#list.finish()
    const rows = {
      count: this.#count,
      entries,
      isMerged,
      origins: this.#origins,
      release: () => free(entries),
    }
    if (isMerged) this.#merged.clear()
    else this.#list = new ByteWriter(this.#keptBytes)
    this.#origins = []
    this.#count = this.#keptBytes = 0
    return rows
  }

  #note(at: number): void {
    if (at !== this.#firstAt) this.#notes?.setNote(this.#firstKey, at)
  }

  /** Gives the position of the key's row, which need not be looked up if it is `known`. */
  #merge({ key, value }: Entry, known: number): number {
    const merged = this.#merged
    const at = known || merged.find(key)
    if (at === 0) {
      this.#count++
      return merged.set(merged.add(key, value), value)
    }
    const earlier = merged.valueAt(at)
    const replaces = flagsOf(value) & WHOLE && !(flagsOf(earlier) & DELETES)
    return merged.set(at, replaces ? value : mergeRows(earlier, value))
  }
}
