import { setImmediate } from 'node:timers/promises'
import type { Ledger, TaskRow } from '../engine/ports/ledger.ts'
import { restore } from '../engine/restore.ts'
import { MillraceError } from '../error.ts'
import { ByteWriter } from '../state/byte-writer.ts'
import type { Disk, Disks, Marker } from '../state/disk.ts'
import { EntryReader, writeEntry } from '../state/entries.ts'
import { textOfBytes } from '../state/key.ts'
import { emptyFolder, MemoryDisk } from '../state/memory-disk.ts'
import { Replica } from '../state/replica.ts'
import type { Selection } from './selection.ts'

/** A running task may replace its snapshot while that is being read. */
const ATTEMPTS = 5

/** Keeps only what a query may want, so that its memory follows the answer and not the state. */
class SieveDisk extends MemoryDisk {
  readonly #selection: Selection

  constructor(selection: Selection) {
    super(emptyFolder())
    this.#selection = selection
  }

  override write(entries: Buffer, marker: Marker, append: boolean): void {
    const kept = new ByteWriter(1024)
    for (const reader = new EntryReader(entries); reader.next(); ) {
      const { key, value } = reader
      if (key.view.getUint16(key.start) === this.#selection.id && this.#selection.mayHave(textOfBytes(key)))
        writeEntry(kept, key, value)
    }
    super.write(kept.finish(), marker, append)
  }
}

/** Restores the selected part of a task's state into memory, as of `row` or a later commit. */
export async function copyFromChangelog(
  ledger: Pick<Ledger, 'row' | 'changes' | 'chunks'>,
  row: TaskRow,
  selection: Selection,
): Promise<Disk> {
  const disks: Disks = { tasks: () => [], open: async () => new SieveDisk(selection), remove: async () => {} }
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const replica = new Replica(disks, row.task)
    const current = attempt === 0 ? row : await ledger.row(row.task)
    if (await restore(current, { replica, ledger, progress: () => setImmediate() })) return replica.disk
  }
  const message = `the changelog of task ${row.task} has a gap, or is compacted faster than it can be read. Try again, or pause the application first`
  throw new MillraceError('STATE_UNREADABLE', message)
}
