import { ByteWriter } from './byte-writer.ts'
import { EntryReader, writeEntry } from './entries.ts'
import { compareSpans, Span } from './span.ts'

/** Folds the values of one key. The result must stay valid until it has been passed back in as `earlier`. */
export type Combine = (earlier: Span, later: Span, key: Span) => Span

interface Run {
  reader: EntryReader
  age: number
}

/** Walks the keys of several sorted runs once each, in order. The values of a key are folded in the runs' order. */
export class MergedRuns {
  readonly key: Span = new Span()
  /** Valid as long as a result of `combine` is. */
  value: Span = new Span()
  /** A binary heap, with the run whose entry comes next at its top. */
  readonly #heap: Run[]
  readonly #combine: Combine
  readonly #first = new Span()
  readonly #later = new Span()

  constructor(runs: Buffer[], combine: Combine) {
    this.#heap = runs
      .map((run, age) => ({ reader: new EntryReader(run), age }))
      .filter((run) => run.reader.next())
      .sort(compareRuns)
    this.#combine = combine
  }

  next(): boolean {
    const heap = this.#heap
    if (heap.length === 0) return false
    const { key, value } = heap[0]!.reader
    this.key.within(key, key.start, key.end)
    let folded = this.#first.within(value, value.start, value.end)
    for (advance(heap); heap.length > 0 && compareSpans(heap[0]!.reader.key, this.key) === 0; advance(heap)) {
      const { value } = heap[0]!.reader
      folded = this.#combine(folded, this.#later.within(value, value.start, value.end), this.key)
    }
    this.value = folded
    return true
  }
}

/** Merges changelog blobs, oldest first, into one in which each key has its newest value. */
export function mergeEntries(blobs: Buffer[]): Buffer {
  if (blobs.length === 1) return blobs[0]!
  const merged = new ByteWriter(blobs.reduce((bytes, blob) => bytes + blob.length, 0))
  for (const runs = new MergedRuns(blobs, (_, later) => later); runs.next(); )
    writeEntry(merged, runs.key, runs.value)
  return merged.finish()
}

function compareRuns(a: Run, b: Run): number {
  return compareSpans(a.reader.key, b.reader.key) || a.age - b.age
}

/** Moves the top run on by one entry, and sinks it to its new place. */
function advance(heap: Run[]): void {
  const run = heap[0]!.reader.next() ? heap[0]! : heap.pop()!
  if (heap.length === 0) return
  let at = 0
  for (let child = 1; child < heap.length; child = 2 * at + 1) {
    if (child + 1 < heap.length && compareRuns(heap[child + 1]!, heap[child]!) < 0) child++
    if (compareRuns(run, heap[child]!) < 0) break
    heap[at] = heap[child]!
    at = child
  }
  heap[at] = run
}
