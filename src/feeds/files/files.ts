import picomatch from 'picomatch'
import type { FilesFeed } from '../../dsl/feeds/files.ts'
import type { FeedHost, Unit } from '../../engine/ports/feed.ts'
import { openFolder } from '../places/open-folder.ts'
import { type Entry, type Folder, isPlainName } from '../places/place.ts'
import { failureOf, redacted } from '../redact.ts'
import { checkpointOf, claimedBy, isHalfRead, putCheckpoint, putClaimed } from './checkpoint.ts'
import { FileLoad, refuseRest } from './file-load.ts'
import { GLANCE_MS, Settling } from './settling.ts'

/** So many files are claimed at once. The next are claimed when these are done with. */
const MAX_CLAIMED = 20
/** What programs call a file while they write it, or have it open. */
const UNFINISHED = /^(?:\.|~\$)|\.(?:part|partial|filepart|tmp|temp|crdownload|uploading)$/i
const byName = new Intl.Collator('en', { numeric: true }).compare

/** Lists a folder, reads the files that have settled, oldest first, and clears away those that are published. */
export class Files {
  readonly #feed: FilesFeed
  readonly #host: FeedHost
  readonly #settling: Settling
  readonly #matches: (name: string) => boolean
  /** The stamps of the files that this code cannot read. */
  readonly #broken = new Map<string, string>()
  readonly #secrets = new Set<string>()
  readonly #oddNames = new Set<string>()
  /** The files that are still to be read, of those that were there when the feed last set out to catch up. */
  #awaited: Set<string> | undefined

  constructor(feed: FilesFeed, host: FeedHost) {
    this.#feed = feed
    this.#host = host
    this.#settling = new Settling(host.isTrial ? Math.min(feed.settleMs, GLANCE_MS) : feed.settleMs)
    this.#matches = picomatch(feed.match, { nocase: true })
  }

  async run(): Promise<never> {
    const host = this.#host
    for (let failures = 0; ; ) {
      await host.eased()
      try {
        const nextAt = await this.#round()
        failures = 0
        await host.sleep(nextAt - host.clock.now())
      } catch (error) {
        host.closed.throwIfAborted()
        await host.failed(failureOf(error, this.#secrets), ++failures)
      }
    }
  }

  /** Gives the time of the next. */
  async #round(): Promise<number> {
    const host = this.#host
    const began = host.clock.now()
    const entries = await this.#list()
    const { read = [], unread = [] } = await this.#byStatus(entries)
    let { settled, nextAt } = this.#settling.sort(unread, began, host.clock.now())
    const names = new Set(unread.map((entry) => entry.name))
    this.#awaited = this.#awaited?.intersection(names) ?? names
    await this.#clear(read)

    for (let at = 0; at < settled.length; at += MAX_CLAIMED) {
      const claimed = settled.slice(at, at + MAX_CLAIMED)
      await host.eased()
      await host.run((unit) =>
        putClaimed(
          unit,
          claimed.map((entry) => entry.name),
        ),
      )
      await host.committed()
      const isWhole = await this.#load(claimed)
      await this.#clear((await this.#byStatus(claimed)).read ?? [])
      if (!isWhole) nextAt = began + GLANCE_MS
    }
    if (this.#awaited.size === 0) {
      this.#awaited = undefined
      await host.caughtUp()
    }
    return Math.min(nextAt, began + this.#feed.everyMs)
  }

  async #list(): Promise<Entry[]> {
    const { marker } = this.#feed
    const names = new Set<string>()
    const entries = await this.#connected((folder) =>
      folder.list((name) => {
        names.add(name)
        return this.#isWanted(name)
      }),
    )
    await this.#host.run((unit) => accountForGone(unit, names))
    return entries
      .filter(({ name }) => marker === undefined || names.has(name + marker))
      .sort((a, b) => a.modified - b.modified || byName(a.name, b.name))
  }

  #isWanted(name: string): boolean {
    const { marker } = this.#feed
    if (UNFINISHED.test(name) || (marker !== undefined && name.endsWith(marker))) return false
    if (isPlainName(name)) return this.#matches(name)
    if (!this.#oddNames.has(name)) {
      this.#oddNames.add(name)
      this.#host.logger.warn(
        { file: name },
        'a file is passed over: its name is not plain UTF-8 text with no slash',
      )
    }
    return false
  }

  #byStatus(entries: Entry[]): Promise<Partial<Record<'read' | 'unread' | 'broken', Entry[]>>> {
    return this.#host.run((unit) =>
      Object.groupBy(entries, ({ name, stamp }) => {
        if (this.#broken.get(name) === stamp) return 'broken'
        const checkpoint = checkpointOf(unit, name)
        return checkpoint?.status === 'read' && checkpoint.stamp === stamp ? 'read' : 'unread'
      }),
    )
  }

  /** Says whether the listing still holds. After a failure, no further file is begun, so that none overtakes. */
  async #load(entries: Entry[]): Promise<boolean> {
    const queue = [...entries]
    let isWhole = true
    const lane = async (): Promise<void> => {
      for (let entry = queue.shift(); entry !== undefined; entry = queue.shift()) {
        await this.#host.eased()
        const wholeAt = this.#settling.quietAt(entry, this.#host.isTrial ? 0 : this.#feed.settleLastRowMs)
        const load = new FileLoad(this.#feed, this.#host, entry, wholeAt, (use) => this.#connected(use))
        const outcome = await load.run()
        if (outcome === 'broken') this.#broken.set(entry.name, entry.stamp)
        if (outcome === 'changed') isWhole = false
        else this.#awaited?.delete(entry.name)
      }
    }
    const lanes = Array.from({ length: this.#feed.concurrency }, () => lane().finally(() => queue.splice(0)))
    for (const result of await Promise.allSettled(lanes))
      if (result.status === 'rejected') throw result.reason
    return isWhole
  }

  /** A file that cannot be cleared away holds up no other. It is tried again in the next round. */
  async #clear(entries: Entry[]): Promise<void> {
    const host = this.#host
    const { after, marker } = this.#feed
    if (entries.length === 0 || after === 'keep' || host.isTrial) return
    await host.published()
    await this.#connected(async (folder) => {
      for (const { name, stamp } of entries) {
        try {
          if ((await folder.stat(name))?.stamp !== stamp) continue
          if (after === 'delete') await folder.remove(name)
          else await folder.move(name, { folder: after.moveTo, name: `${timeOf(host.clock.now())}-${name}` })
          if (marker !== undefined) await folder.remove(name + marker)
        } catch (error) {
          host.closed.throwIfAborted()
          const cause = redacted(error, this.#secrets)
          host.logger.error(
            { file: name, code: 'FILE_NOT_CLEARED' },
            `a file cannot be moved or deleted: ${cause}`,
          )
        }
      }
    })
  }

  /** No connection is kept while the feed waits, since servers drop idle ones. */
  async #connected<T>(use: (folder: Folder) => Promise<T>): Promise<T> {
    const { closed } = this.#host
    const folder = await openFolder(this.#feed.place, this.#feed.timeoutMs, this.#secrets)
    const close = (): void => folder.close()
    closed.addEventListener('abort', close)
    try {
      closed.throwIfAborted()
      return await use(folder)
    } finally {
      closed.removeEventListener('abort', close)
      close()
    }
  }
}

/** A moved file's name starts with this, so that tonight's does not replace last night's. */
function timeOf(now: number): string {
  return new Date(now).toISOString().replace(/[-:.]/g, '')
}

/** A claimed file that has gone while half read leaves a dead letter. */
function accountForGone(unit: Unit, listed: Set<string>): void {
  for (const name of claimedBy(unit)) {
    const checkpoint = checkpointOf(unit, name)
    if (listed.has(name) || !checkpoint || !isHalfRead(checkpoint)) continue
    refuseRest(unit, name, checkpoint, 'removed')
    putCheckpoint(unit, name, { ...checkpoint, status: 'broken', held: undefined })
  }
}
