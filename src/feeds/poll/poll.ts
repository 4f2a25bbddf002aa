import { isDeepStrictEqual } from 'node:util'
import type { Page, PollFeed } from '../../dsl/feeds/poll.ts'
import type { FeedHost, Unit } from '../../engine/ports/feed.ts'
import { MillraceError } from '../../error.ts'
import { retryAfterMs } from '../../pressure/retry-after.ts'
import { ValueCodec } from '../../state/value-codec.ts'
import { problemOf, timestampOf } from '../record.ts'
import { failureOf } from '../redact.ts'
import { sift, textOf } from './last-page.ts'
import { PageSize } from './page-size.ts'

const POSITION = 'position'
const NOT_BEFORE = 'not before'
/** A cursor that comes back within so many pages is going in a circle. */
const CURSORS_KEPT = 100

interface Position {
  cursor: unknown
  /** How many items have been taken. */
  items: number
  /** Digests of the items that have been taken from beyond the cursor. */
  taken: string[]
}

/** Asks for one page at a time, and for the next only once that one is committed with its cursor. */
export class Poll {
  readonly #feed: PollFeed
  readonly #host: FeedHost
  readonly #size: PageSize
  readonly #codec = new ValueCodec()
  #cursors: unknown[] = []

  constructor(feed: PollFeed, host: FeedHost) {
    this.#feed = feed
    this.#host = host
    this.#size = new PageSize(feed.leastPageSize, feed.mostPageSize)
  }

  async run(): Promise<never> {
    const host = this.#host
    for (let failures = 0; ; ) {
      const [notBefore, position] = await host.run(
        (unit) => [unit.get(NOT_BEFORE), this.#positionIn(unit)] as const,
      )
      await host.sleep(Number(notBefore) - host.clock.now())
      await host.eased()
      let page: Page<unknown, unknown>
      try {
        page = await this.#ask(position.cursor)
        failures = 0
      } catch (error) {
        host.closed.throwIfAborted()
        // An answer that is not read keeps its connection.
        if (error instanceof Response) error.body?.cancel().catch(() => {})
        const waitMs = retryAfterMs(error, host.clock.now())
        if (waitMs) await this.#obey(waitMs)
        else await this.#backOff(error, ++failures)
        continue
      }
      await this.#take(page, position)
      if (page.more) continue
      await host.caughtUp()
      await host.sleep(this.#feed.everyMs)
    }
  }

  #positionIn(unit: Unit): Position {
    const first = (): Position => ({ cursor: this.#copy(this.#feed.start), items: 0, taken: [] })
    return (unit.get(POSITION) as Position | null) ?? first()
  }

  async #ask(cursor: unknown): Promise<Page<unknown, unknown>> {
    const { clock } = this.#host
    const began = clock.now()
    const answer = await this.#call(cursor)
    if (!Array.isArray(answer?.items) || !('next' in answer)) {
      throw new MillraceError(
        'PAGE_INVALID',
        'its page function must give { items, next }, where items is an array',
      )
    }
    const { items } = answer
    const next = this.#copy(answer.next) ?? null
    const stays = next === null || isDeepStrictEqual(next, cursor)
    const more = next !== null && (answer.more ?? (items.length > 0 || !stays))
    const circles = more && this.#cursors.some((earlier) => isDeepStrictEqual(earlier, next))
    if (circles || (stays && next !== null && (more || items.length > 0))) {
      throw new MillraceError(
        'CURSOR_STUCK',
        'its cursor does not advance, so the same items would come again. ' +
          'Give a next that lies past the last item, or null for the last page',
      )
    }
    this.#cursors = more ? [cursor, ...this.#cursors.slice(0, CURSORS_KEPT - 1)] : []
    this.#size.succeeded(items.length, (clock.now() - began) / this.#feed.timeoutMs)
    return { items, next: stays ? null : next, more }
  }

  /** Gives up on a page function that ignores its signal too. */
  async #call(cursor: unknown): Promise<Page<unknown, unknown>> {
    const { page, timeoutMs } = this.#feed
    const { clock, closed } = this.#host
    const call = new AbortController()
    const { promise: aborted, reject } = Promise.withResolvers<never>()
    const abort = (reason: unknown): void => {
      reject(reason)
      call.abort(reason)
    }
    const cancel = clock.after(timeoutMs, () =>
      abort(new MillraceError('PAGE_TIMEOUT', `no page came within ${timeoutMs} ms`)),
    )
    const onClose = (): void => abort(closed.reason)
    closed.addEventListener('abort', onClose)
    try {
      return await Promise.race([aborted, page(this.#copy(cursor), this.#size.size, call.signal)])
    } finally {
      cancel()
      closed.removeEventListener('abort', onClose)
    }
  }

  /** The time is committed, so that it holds through a restart or a move. */
  async #obey(waitMs: number): Promise<void> {
    const host = this.#host
    host.logger.info({ waitMs }, "a feed's source has asked it to wait")
    const notBefore = host.clock.now() + waitMs
    await host.run((unit) => unit.put(NOT_BEFORE, notBefore))
    await host.committed()
  }

  #backOff(error: unknown, failures: number): Promise<void> {
    const { status, response, code } = Object(error)
    // Smaller pages would only make more requests.
    if ((status ?? response?.status) !== 429 && code !== 'CURSOR_STUCK') this.#size.failed()
    return this.#host.failed(failureOf(error), failures)
  }

  async #take({ items, next }: Page<unknown, unknown>, position: Position): Promise<void> {
    const { fresh, taken } = sift(items, position.taken, next === null)
    if (next === null && fresh.length === 0) return
    await this.#host.run((unit) => {
      const now = Math.floor(this.#host.clock.now())
      for (const [i, item] of fresh.entries()) this.#send(unit, item, position.items + i, now)
      const after: Position = { cursor: next ?? position.cursor, items: position.items + fresh.length, taken }
      unit.put(POSITION, after)
    })
    await this.#host.committed()
  }

  #send(unit: Unit, item: unknown, offset: number, now: number): void {
    const { key, time } = this.#feed
    try {
      // It would be a tombstone, which deletes.
      if (item === null || item === undefined) throw new MillraceError('NULL_PAYLOAD', 'the item is null')
      unit.send(item, key ? key(item) : null, time ? timestampOf(time(item)) : now, [])
    } catch (error) {
      const problem = problemOf(error)
      unit.refuse({ step: 'poll', offset, value: Buffer.from(textOf(item)), ...problem })
    }
  }

  /** A cursor as state gives it back. Throws for one that state cannot hold. */
  #copy(cursor: unknown): unknown {
    return cursor === undefined ? undefined : this.#codec.decode(this.#codec.encode(cursor))
  }
}
