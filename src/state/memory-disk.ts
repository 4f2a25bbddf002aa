import { ByteWriter } from './byte-writer.ts'
import { NO_COMMIT } from './commit-id.ts'
import type { Disk, Marker } from './disk.ts'
import { EntryReader, writeEntry } from './entries.ts'
import { type SortedKeys, sortedKeys } from './sorted-keys.ts'
import { Span } from './span.ts'

/** What one task's disk holds. Keys are their bytes as Latin-1, which sorts as the bytes do. */
export interface Folder {
  marker: Marker
  entries: SortedKeys<Buffer>
}

export function emptyFolder(): Folder {
  return { marker: { at: NO_COMMIT, reach: NO_COMMIT }, entries: sortedKeys() }
}

export function textOf({ bytes, start, end }: Span): string {
  return bytes.toString('latin1', start, end)
}

function spanOf(text: string): Span {
  return new Span(Buffer.from(text, 'latin1'))
}

/** A disk that never fails. */
export class MemoryDisk implements Disk {
  protected readonly folder: Folder

  constructor(folder: Folder) {
    this.folder = folder
  }

  get marker(): Marker {
    return this.folder.marker
  }

  get(key: Span): Span | undefined {
    const value = this.folder.entries.get(textOf(key))
    return value && new Span(value)
  }

  write(entries: Buffer, marker: Marker, _append: boolean): void {
    for (const reader = new EntryReader(Buffer.from(entries)); reader.next(); ) {
      const { bytes, start, end } = reader.value
      if (start === end) this.folder.entries.delete(textOf(reader.key))
      else this.folder.entries.set(textOf(reader.key), bytes.subarray(start, end))
    }
    this.folder.marker = { ...marker }
  }

  scan(store: number, after: Buffer | null, maxBytes: number): { entries: Buffer; next: Buffer | null } {
    const prefix = String.fromCharCode(store >> 8, store & 0xff)
    const entries = new ByteWriter(1024)
    for (const [text, value] of this.folder.entries.entries(
      after ? `${after.toString('latin1')}\0` : prefix,
    )) {
      if (!text.startsWith(prefix)) break
      const key = spanOf(text)
      writeEntry(entries, key, new Span(value))
      if (entries.length >= maxBytes) return { entries: entries.finish(), next: key.bytes }
    }
    return { entries: entries.finish(), next: null }
  }

  walk(from: Span, to: Span, isReverse: boolean, visit: (key: Span) => boolean): void {
    const [low, high] = [textOf(from), textOf(to)]
    const { entries } = this.folder
    for (const [key] of isReverse ? entries.entriesReversed(high, undefined, true) : entries.entries(low)) {
      if (key < low || key >= high || !visit(spanOf(key))) return
    }
  }

  async close(): Promise<void> {}
}
