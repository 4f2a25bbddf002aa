import { RESPONSE_MAX_BYTES } from './fetch-buffers.ts'
import type { Fetcher } from './fetcher.ts'
import type { PartitionReader } from './reader.ts'

/** A reader that gets so much in one fetch, and is still behind, has a backlog. */
const BACKLOG_BYTES = RESPONSE_MAX_BYTES / 4

/**
 * The fetchers of one broker. One serves all live traffic. Backlogs are shared with a second, so that the broker sends
 * one response while this thread checks the other. A request names a partition once, so each further reader of a
 * partition needs a further fetcher too.
 */
export class Lanes {
  private readonly fetchers: Fetcher[] = []
  private readonly open: () => Fetcher

  constructor(open: () => Fetcher) {
    this.open = open
  }

  /** The first fetcher, from the one at index `from` on, that has no other reader of this partition. */
  freeFor(reader: PartitionReader, from = 0): Fetcher {
    for (let at = from; ; at++) {
      const fetcher = this.fetchers[at] ?? this.open()
      this.fetchers[at] = fetcher
      if (fetcher.admits(reader)) return fetcher
    }
  }

  /** Who is to fetch next for a reader that has just got `bytes` from `last`. */
  next(reader: PartitionReader, last: Fetcher, bytes: number): Fetcher {
    if (!reader.isBehind) return this.freeFor(reader)
    if (bytes < BACKLOG_BYTES) return last
    const other = this.freeFor(reader, last === this.fetchers[0] ? 1 : 0)
    return other.readersBehind + 1 < last.readersBehind ? other : last
  }

  close(): void {
    for (const fetcher of this.fetchers) fetcher.close()
  }
}
