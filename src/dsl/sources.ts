import type { Format } from '../formats/format.ts'
import type { Instant } from '../formats/instant.ts'
import { text } from '../formats/text.ts'
import { invalidTopology, requireCallback, requireFormat, requireName, requireOptions } from './argument.ts'
import { type Duration, durationMs } from './duration.ts'
import type { InputRole, Lossy, Source, Topology } from './graph.ts'
import { Place } from './place.ts'

/** How a topic is read. */
export interface SourceOptions<K, V> {
  /** `text()` unless given. */
  key?: Format<K>
  value: Format<V>
  /** Picks event time, as epoch milliseconds, a `Date` or an `Instant`. Otherwise it is the record's timestamp. */
  time?: (value: NonNullable<V>, key: K) => number | Date | Instant
  /** Where the application starts when it first reads this topic: `'earliest'` unless given. */
  from?: 'earliest' | 'latest'
  /** The most records a second that are processed, over all workers. */
  rate?: number
  /** Lets the source drop records while it is under pressure. Drops are counted. */
  lossy?: Lossy
  /** Where a step depends on time, a record dated further ahead than this is a dead letter: `'5m'` unless given. */
  maxFuture?: Duration
  /** For how long a partition must be caught up and quiet before time passes without it: `'1m'` unless given. */
  idleAfter?: Duration
}

const SOURCE_OPTIONS = ['key', 'value', 'time', 'from', 'rate', 'lossy', 'maxFuture', 'idleAfter']

export function addSource<K, V>(
  graph: Topology,
  topic: string,
  options: SourceOptions<K, V>,
  role: InputRole,
  otherOptions: string[] = [],
): Place {
  const kind = role.isTable ? 'table' : 'stream'
  requireName(topic, `the topic of ${kind}`)
  requireOptions(options, [...SOURCE_OPTIONS, ...otherOptions], `the ${kind} of ${topic}`)
  const { key = text(), value, time, from = 'earliest', rate, lossy } = options
  requireFormat(key, `the key of ${topic}`)
  requireFormat(value, `the value of ${topic}`)
  if (time !== undefined) requireCallback(time, `the time of ${topic}`)
  if (from !== 'earliest' && from !== 'latest') {
    throw invalidTopology(`the "from" of ${topic} must be 'earliest' or 'latest'`)
  }
  if (rate !== undefined && !(Number.isFinite(rate) && rate > 0)) {
    throw invalidTopology(`the rate of ${topic} must be a number of records a second, above 0`)
  }
  if (lossy !== undefined) requireLossy(lossy, `the "lossy" of ${topic}`)
  const source: Source = {
    ...{ topic, key, value, time: time as Source['time'], from, rate, lossy, ...role },
    maxFutureMs: durationMs(options.maxFuture ?? '5m', `the maxFuture of ${topic}`, 0),
    idleAfterMs: durationMs(options.idleAfter ?? '1m', `the idleAfter of ${topic}`),
    next: [],
  }
  graph.sources.push(source)
  const keys = { name: key.name, format: key, areScattered: false, placedBy: [source] }
  return new Place(graph, [source.next], { keys, nullable: value.nullable, delayMs: 0 })
}

function requireLossy(lossy: Lossy, what: string): void {
  if (lossy === 'drop-oldest' || lossy === 'drop-newest') return
  if (typeof lossy?.sample !== 'number' || !(lossy.sample > 0 && lossy.sample < 1)) {
    throw invalidTopology(
      `${what} must be 'drop-oldest', 'drop-newest' or { sample }, a share above 0 and below 1`,
    )
  }
  requireOptions(lossy, ['sample'], what)
}
