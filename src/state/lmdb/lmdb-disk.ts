import { type Key, open, type RootDatabase } from 'lmdb'
import { messageOf, Trouble } from '../../error.ts'
import { ByteWriter } from '../byte-writer.ts'
import { NO_COMMIT } from '../commit-id.ts'
import type { Disk, Marker } from '../disk.ts'
import { EntryReader, writeEntry } from '../entries.ts'
import { storeStart } from '../key.ts'
import { compareSpans, copySpan, Span } from '../span.ts'
import { verifyPages } from './audit-pages.ts'
import { storedValue, unwrapStored, writeStoredKey } from './stored-entry.ts'

/** Store ids start at 1, so the marker sorts before every entry and never spoils an append. */
const MARKER_KEY = storeStart(0)
const APPEND = { append: true }
const MAX_STORE = 0xffff

/** A task's state in an LMDB environment of its own. It is never synced while it is open. */
export class LmdbDisk implements Disk {
  marker: Marker = { at: NO_COMMIT, reach: NO_COMMIT }
  readonly #folder: string
  readonly #db: RootDatabase<Buffer>
  // What was last read. The codecs below fill these in place of making a buffer for each entry.
  readonly #key = new Span()
  readonly #value = new Span()
  /** For lookups. If they shared `#key`, it would need a new view after each. */
  readonly #sought = new Span()

  constructor(folder: string) {
    this.#folder = folder
    const keyEncoder = {
      writeKey: writeStoredKey,
      readKey: (bytes: Buffer, start: number, end: number): Span => this.#key.set(bytes, start, end),
    }
    const encoder = {
      encode: (bytes: Buffer): Buffer => bytes,
      decode: (bytes: Buffer, length: number): Span => this.#value.set(bytes, 0, length),
    }
    this.#db = open(folder, { noSubdir: false, noSync: true, keyEncoder, encoder } as object)
    const marker = this.get(MARKER_KEY)
    if (marker) this.marker = JSON.parse(marker.bytes.toString('utf8', marker.start, marker.end))
  }

  get(key: Span): Span | undefined {
    try {
      const bytes = this.#db.getBinaryFast(asKey(key))
      if (bytes === undefined) return undefined
      unwrapStored(this.#sought.within(key, key.start, key.end), this.#value.set(bytes, 0, bytes.length))
      return this.#value
    } catch (error) {
      throw this.#damaged(error)
    }
  }

  write(entries: Buffer, marker: Marker, append: boolean): void {
    const db = this.#db
    try {
      db.transactionSync(() => {
        db.putSync(asKey(MARKER_KEY), storedValue(MARKER_KEY, new Span(Buffer.from(JSON.stringify(marker)))))
        const reader = new EntryReader(entries)
        const { key, value } = reader
        while (reader.next()) {
          if (value.start === value.end) db.removeSync(asKey(key))
          else if (!append) db.putSync(asKey(key), storedValue(key, value))
          // lmdb reports a refused append only by this result, which its types leave out.
          else if (!(db.putSync(asKey(key), storedValue(key, value), APPEND) as unknown)) {
            throw new Error('a snapshot is out of order')
          }
        }
      })
    } catch (error) {
      // LMDB's own codes, for a broken file, are negative. The system's, as for a full disk, are not.
      if ((error as { code: number }).code < 0) throw this.#damaged(error)
      throw new Trouble('STATE_DISK', `cannot write state to ${this.#folder}: ${messageOf(error)}`)
    }
    this.marker = marker
  }

  scan(store: number, after: Buffer | null, maxBytes: number): { entries: Buffer; next: Buffer | null } {
    const entries = new ByteWriter(maxBytes + 1024)
    const start = after === null ? storeStart(store) : new Span(after)
    const range = { start: asKey(start), end: asKey(storeStart(store + 1)), exclusiveStart: after !== null }
    try {
      for (const _ of this.#db.getRange(range)) {
        unwrapStored(this.#key, this.#value)
        writeEntry(entries, this.#key, this.#value)
        if (entries.length >= maxBytes) return { entries: entries.finish(), next: this.#key.copy() }
      }
    } catch (error) {
      throw this.#damaged(error)
    }
    return { entries: entries.finish(), next: null }
  }

  walk(from: Span, to: Span, isReverse: boolean, visit: (key: Span) => boolean): void {
    const range = isReverse
      ? { start: asKey(to), end: asKey(from), reverse: true, exclusiveStart: true, inclusiveEnd: true }
      : { start: asKey(from), end: asKey(to) }
    try {
      for (const _ of this.#db.getRange(range)) {
        unwrapStored(this.#key, this.#value)
        if (!visit(this.#key)) return
      }
    } catch (error) {
      throw this.#damaged(error)
    }
  }

  /**
   * Throws unless every entry is intact and can be looked up, none is missing and a write works.
   * On a damaged file this may kill the process.
   */
  verify(): void {
    // This comes first, as the write below may take a page that is wrongly free.
    const leaves = verifyPages(this.#folder).values()
    const key = new Span(Buffer.alloc(1024))
    key.end = 0
    let count = 0
    let leafEnd = 0
    for (const _ of this.#db.getRange({ start: asKey(MARKER_KEY), end: asKey(storeStart(MAX_STORE)) })) {
      if (compareSpans(key, this.#key) >= 0) throw new Error('keys are out of order')
      key.end = copySpan(this.#key, key, 0)
      unwrapStored(this.#key, this.#value)
      const isFirst = count++ === leafEnd
      if (isFirst) leafEnd += leaves.next().value ?? 0
      if (count < leafEnd && !isFirst) continue
      // A scan reads no key of the tree's upper pages, and a wrong one there hides entries from lookups.
      // Those only compare, so where a leaf's first and last keys are found, all between them are.
      const whole = this.#key.bytes === this.#value.bytes ? this.#key : key
      if (this.#db.getBinaryFast(asKey(whole)) === undefined) throw new Error('an entry cannot be looked up')
    }
    if (count !== leafEnd || count !== (this.#db.getStats() as { entryCount: number }).entryCount)
      throw new Error('entries are missing')
    if (count === 0) return
    // Only a write reads the list of free pages.
    this.#db.transactionSync(() => {
      const marker = this.get(MARKER_KEY)
      if (marker === undefined) throw new Error('the marker is missing')
      this.#db.putSync(asKey(MARKER_KEY), storedValue(MARKER_KEY, marker))
    })
  }

  close(): Promise<void> {
    return this.#db.close()
  }

  #damaged(error: unknown): Trouble {
    this.marker = { at: null, reach: NO_COMMIT }
    return new Trouble(
      'STATE_DAMAGED',
      `the state in ${this.#folder} is damaged, and will be rebuilt: ${messageOf(error)}`,
    )
  }
}

/** lmdb passes a key to `keyEncoder` as it is, but its types allow only its own kinds of key. */
function asKey(key: Span): Key {
  return key as unknown as Key
}
