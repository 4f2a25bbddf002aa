import type { Columns, SinkStep } from '../../dsl/sinks.ts'
import type { Guards, RowBuffer, Rows, SourceRecord } from '../../engine/ports/sink.ts'
import { ByteWriter } from '../../state/byte-writer.ts'
import type { KeyNotes } from '../../state/cache.ts'
import { Entry } from '../../state/entries.ts'
import { EntryTable } from '../../state/entry-table.ts'
import { free } from '../../state/free.ts'
import { DELETES, flagsOf, mergeRows, WHOLE } from './row-bytes.ts'

const FIRST_BYTES = 256
const NO_ENTRIES = Buffer.alloc(0)
/** The heap that a dedup id or a rerun takes beside its bytes. */
const ID_BYTES = 64

export interface Encoder {
  /** `null` columns delete. A key that `isKnown` has been checked, and is left empty. A throw writes nothing. */
  encode(
    output: ByteWriter,
    step: SinkStep,
    key: unknown,
    columns: Columns | null,
    isKnown: boolean,
    version: unknown,
  ): void
}

/** An entry of the dedup log. */
export interface OnceId {
  name: string
  id: string
}

/** What a buffer does with an untraced row: it merges it with its key's, sorts it if it is its key's first, or lists it. */
export type Keeping = 'merge' | 'sort' | 'list'

export interface SinkRows extends Rows {
  /** One entry for each key, in key order. */
  sorted: Buffer
  /** The rows that take effect after those, in their order. The arrays below go with these. */
  listed: Buffer
  /** One for each row, or none. */
  origins: SourceRecord[]
  /** Beside each origin, a number that rises with the task's units. */
  units: number[]
  /** By row. */
  ids: (OnceId | undefined)[]
  /** By row, if they are traced. */
  reruns: Buffer[]
  /** These two count rows before they were merged. */
  emitted: number
  deletes: number
}

/** Holds one task's rows for one sink as bytes. */
export class SinkBuffer implements RowBuffer {
  readonly #encoder: Encoder
  readonly #keeping: () => Keeping
  readonly #merged = new EntryTable()
  /** The rows that are kept unmerged, and after them those of the running unit. */
  #list = new ByteWriter(FIRST_BYTES)
  #keptBytes = 0
  #origins: SourceRecord[] = []
  #units: number[] = []
  #ids: (OnceId | undefined)[] = []
  #reruns: Buffer[] = []
  #idBytes = 0
  #unit = 0
  #staged = 0
  #count = 0
  #emitted = 0
  #deletes = 0
  readonly #row = new Entry()

  /** For each key, the position of its merged row. They save a fifth of the time of a record of a total. */
  readonly #notes: KeyNotes | undefined
  /** The one step whose rows they are about, since another may give the same record a different key. */
  #notedStep: SinkStep | undefined
  /** For each row of the running unit: where its note is, and the position that it gave. Either may be 0. */
  readonly #notePlaces: number[] = []
  readonly #knownAt: number[] = []

  /** `keeping` is asked once rows have been staged, and must then keep to its answer. */
  constructor(encoder: Encoder, keeping: () => Keeping, notes?: KeyNotes) {
    this.#encoder = encoder
    this.#keeping = keeping
    this.#notes = notes
  }

  get bytes(): number {
    return this.#keptBytes + this.#idBytes + this.#merged.bytes
  }

  stage(
    step: SinkStep,
    key: unknown,
    columns: Columns | null,
    guards?: Guards,
    rerun?: Buffer,
    recordKey?: unknown,
  ): void {
    const notes = this.#notes
    if (recordKey !== undefined) this.#notedStep ??= step
    const place =
      notes !== undefined && recordKey !== undefined && step === this.#notedStep
        ? notes.placeOf(recordKey)
        : 0
    const noted = place === 0 ? 0 : notes!.noteAt(place)
    const isKnown = noted !== 0 && this.#merged.isChanged(noted)
    this.#encoder.encode(this.#list, step, key, columns, isKnown, guards?.version)
    this.#notePlaces[this.#staged] = place
    this.#knownAt[this.#staged] = isKnown ? noted : 0
    if (guards?.id !== undefined) {
      this.#ids[this.#count + this.#staged] = { name: step.once!.name, id: guards.id }
      this.#idBytes += ID_BYTES + 2 * guards.id.length
    }
    if (rerun !== undefined) {
      this.#reruns[this.#count + this.#staged] = rerun
      this.#idBytes += ID_BYTES + rerun.length
    }
    this.#staged++
  }

  keep(origin: SourceRecord | undefined): void {
    if (origin !== undefined) this.#unit++
    if (this.#staged === 0) return
    const list = this.#list
    const keeping = origin === undefined ? this.#keeping() : 'list'
    for (let at = this.#keptBytes, i = 0; at < list.length; at = this.#row.value.end, i++) {
      const row = this.#row.read(list, at)
      if (flagsOf(row.value) & DELETES) this.#deletes++
      if (keeping !== 'merge') this.#add(row, at, keeping, origin)
      else this.#mergeNoted(row, this.#notePlaces[i]!, this.#knownAt[i]!)
    }
    this.#emitted += this.#staged
    this.#staged = 0
    list.length = this.#keptBytes
  }

  undo(): void {
    this.#list.length = this.#keptBytes
    this.#staged = 0
    if (this.#ids.length > this.#count) this.#ids.length = this.#count
  }

  presort(): boolean {
    return this.#merged.sortChanges()
  }

  drain(): SinkRows {
    const sorted = this.#merged.drain()
    const listed = this.#keptBytes === 0 ? NO_ENTRIES : this.#list.finish()
    const rows = {
      count: this.#count,
      sorted,
      listed,
      origins: this.#origins,
      units: this.#units,
      ids: this.#ids,
      reruns: this.#reruns,
      emitted: this.#emitted,
      deletes: this.#deletes,
      release() {
        free(sorted)
        free(listed)
      },
    }
    this.#merged.clear()
    if (listed !== NO_ENTRIES) this.#list = new ByteWriter(this.#keptBytes)
    this.#origins = []
    this.#units = []
    this.#ids = []
    this.#reruns = []
    this.#count = this.#keptBytes = this.#idBytes = this.#emitted = this.#deletes = this.#unit = 0
    return rows
  }

  /** Keeps the unmerged row that starts at `at`. */
  #add({ key, value }: Entry, at: number, keeping: Keeping, origin: SourceRecord | undefined): void {
    const sorted = this.#merged
    this.#count++
    if (keeping === 'sort' && sorted.find(key) === 0) {
      sorted.set(sorted.add(key, value), value)
      return
    }
    if (at > this.#keptBytes) this.#list.bytes.copyWithin(this.#keptBytes, at, value.end)
    this.#keptBytes += value.end - at
    if (origin === undefined) return
    this.#origins.push(origin)
    this.#units.push(this.#unit)
  }

  #mergeNoted(row: Entry, place: number, known: number): void {
    const merged = this.#merged
    // An earlier row of the unit may have moved it.
    const at = this.#merge(
      row,
      known === 0 || merged.isChanged(known) ? known : merged.find(merged.keyAt(known)),
    )
    if (place !== 0 && at !== known) this.#notes!.setNote(place, at)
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
