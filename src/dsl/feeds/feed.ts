import type { Format } from '../../formats/format.ts'
import type { Instant } from '../../formats/instant.ts'
import { text } from '../../formats/text.ts'
import { invalidTopology, requireCallback, requireName } from '../argument.ts'
import { type Duration, durationMs } from '../duration.ts'
import type { Node, Topology } from '../graph.ts'
import type { ToStep } from '../outputs.ts'
import type { FilesFeed } from './files.ts'
import type { PollFeed } from './poll.ts'

const MAX_LAG = 500_000

/** What both kinds of feed take. `Of` is what their callbacks are given. */
export interface FeedOptions<Of extends unknown[]> {
  /** The topic. It is created if it is missing. */
  to: string
  /** For a topic that has to be created. Otherwise the broker's default applies. */
  partitions?: number
  /** Picks each record's key. Without it, records have none. */
  key?: (...of: Of) => string | null
  /** Picks each record's timestamp. Otherwise it is the time of reading. */
  time?: (...of: Of) => number | Date | Instant
  /** How long to wait once there is nothing new. */
  every?: Duration
  /** How long the source may take to answer: `'30s'` unless given. */
  timeout?: Duration
  /** The feed waits while this application has more records of the topic left to process: 500,000 unless given. */
  maxLag?: number
}

export const FEED_OPTIONS: string[] = ['to', 'partitions', 'key', 'time', 'every', 'timeout', 'maxLag']

/** What both kinds of feed have. */
export interface FeedBase {
  key: ((value: unknown, file?: string) => unknown) | undefined
  time: ((value: unknown, file?: string) => unknown) | undefined
  everyMs: number
  timeoutMs: number
}

export type Feed = PollFeed | FilesFeed

/** Makes records of what an outside system holds. It is the only step of its stage, but for its output. */
export interface FeedStep extends Node {
  kind: 'feed'
  name: string
  feed: Feed
  partitions: number | undefined
  maxLag: number
  next: [ToStep]
}

export function feedBase(name: string, options: FeedOptions<never>, every: Duration): FeedBase {
  const { key, time } = options as unknown as FeedBase
  if (key !== undefined) requireCallback(key, `the key of ${name}`)
  if (time !== undefined) requireCallback(time, `the time of ${name}`)
  return {
    key,
    time,
    everyMs: durationMs(options.every ?? every, `the "every" of ${name}`),
    timeoutMs: durationMs(options.timeout ?? '30s', `the timeout of ${name}`),
  }
}

export function addFeed(
  graph: Topology,
  name: string,
  options: FeedOptions<never>,
  feed: Feed,
  value: Format<unknown>,
): void {
  const { to: topic, partitions, maxLag = MAX_LAG } = options
  requireName(topic, `the "to" of ${name}, which is its topic,`)
  if (partitions !== undefined) requireCount(partitions, `the partitions of ${name}`)
  requireCount(maxLag, `the maxLag of ${name}`)
  const output: ToStep = { kind: 'to', topic, key: text(), value, headers: undefined, nullable: false }
  const stores = [{ name, kind: feed.kind, keyFormat: 'text' }]
  // No topic's name has a colon, so a feed may have the name of its topic.
  graph.roots.push({
    name: `feed:${name}`,
    next: [{ kind: 'feed', name, feed, partitions, maxLag, stores, next: [output] }],
  })
}

export function requireCount(count: unknown, what: string, most = Number.MAX_SAFE_INTEGER): void {
  if (Number.isInteger(count) && Number(count) >= 1 && Number(count) <= most) return
  const range = most === Number.MAX_SAFE_INTEGER ? 'above 0' : `from 1 to ${most}`
  throw invalidTopology(`${what} must be a whole number ${range}`)
}

export function feedsOf({ roots }: Topology): FeedStep[] {
  return roots.flatMap((root) => root.next.filter((step) => step.kind === 'feed'))
}
