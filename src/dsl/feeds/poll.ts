import type { Format } from '../../formats/format.ts'
import { json } from '../../formats/json.ts'
import { invalidTopology, requireOptions, requireWritable } from '../argument.ts'
import type { Topology } from '../graph.ts'
import { requireStepName } from '../stored.ts'
import { addFeed, FEED_OPTIONS, type FeedBase, type FeedOptions, feedBase, requireCount } from './feed.ts'

const MAX_PAGE_SIZE = 50_000

/** Some items of a source, and where the next ones are. */
export interface Page<Item, Cursor> {
  items: Item[]
  /** The cursor past the last item. If a last page has none, it is asked for again, and only its new items are taken. */
  next: Cursor | null | undefined
  /** Whether to ask again at once. Otherwise that is so until a page is empty or has no `next`. */
  more?: boolean
}

/** How a paged source is read into a topic. */
export interface PollOptions<Item, Cursor> extends FeedOptions<[item: Item]> {
  /** The first cursor. Cursors may be anything that state can hold. */
  start: Cursor
  /** Gives up to `size` items from `cursor` on. To fail, it throws, and a `Response` may be thrown as it is. */
  page: (
    cursor: Cursor,
    size: number,
    signal: AbortSignal,
  ) => Page<Item, Cursor> | Promise<Page<Item, Cursor>>
  /** How items are written: `json()` unless given. */
  value?: Format<NoInfer<Item>>
  /** A number fixes the size, as a cursor that counts pages needs. Otherwise it adapts, up to 1,000 or `max`. */
  pageSize?: number | { max: number }
}

export interface PollFeed extends FeedBase {
  kind: 'poll'
  start: unknown
  page: PollOptions<unknown, unknown>['page']
  leastPageSize: number
  mostPageSize: number
}

export function addPoll(graph: Topology, name: string, options: PollOptions<unknown, unknown>): void {
  requireStepName(name, 'poll')
  requireOptions(options, [...FEED_OPTIONS, 'start', 'page', 'value', 'pageSize'], `poll ${name}`)
  const { start, page, value = json(), pageSize = { max: 1000 } } = options
  if (typeof page !== 'function') throw invalidTopology(`the page of ${name} must be a function`)
  requireWritable(value, `the value of ${name}`)
  const isFixed = typeof pageSize === 'number'
  const most = isFixed ? pageSize : pageSize?.max
  requireCount(most, `the pageSize of ${name}, or its max,`, MAX_PAGE_SIZE)
  const sizes = { leastPageSize: isFixed ? most : 1, mostPageSize: most }
  addFeed(
    graph,
    name,
    options,
    { kind: 'poll', ...feedBase(name, options, '10s'), start, page, ...sizes },
    value,
  )
}
