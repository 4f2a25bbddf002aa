import { RESPONSE_MAX_BYTES } from './fetch-buffers.ts'
import type { Fetcher, Served } from './fetcher.ts'
import type { PartitionReader } from './reader.ts'

/** A reader that gets so much in one fetch, and is still behind, has a backlog. */
const BACKLOG_BYTES = RESPONSE_MAX_BYTES / 4
/** Smaller records are fetched faster than tasks take them, so sharing would only cost the broker time. */
const LARGE_RECORD_BYTES = 1024
/** Nothing is shared for so long after a failure, since a broker may limit connections. */
const SHY_MS = 5 * 60_000

/**
 * The fetchers of one broker. One serves all live traffic. Backlogs of large records are shared with a second, so that
 * the broker sends one response while this thread checks the other. A request names a partition once, so each further
 * reader of a partition needs a further fetcher too.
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

  /** Who is to fetch next for a reader that `last` has just served. */
  next(reader: PartitionReader, last: Fetcher, { bytes, records }: Served): Fetcher {
    if (!reader.isBehind) return this.freeFor(reader)
    if (bytes < BACKLOG_BYTES) return last
    const behind = this.fetchers.reduce((count, { readersBehind }) => count + readersBehind, 0)
    const isSound = this.fetchers.every(({ failedAt }) => performance.now() - failedAt > SHY_MS)
    const isShared = isSound && behind > 1 && bytes >= LARGE_RECORD_BYTES * records
    // By changing sides every time, backlogs keep their order of turns, and so move through time together.
    return this.freeFor(reader, isShared && last === this.fetchers[0] ? 1 : 0)
  }

  close(): void {
    for (const fetcher of this.fetchers) fetcher.close()
  }
}
