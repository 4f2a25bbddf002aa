import type { Format } from '../formats/format.ts'
import { text } from '../formats/text.ts'
import { invalidTopology, requireCallback, requireName, requireOptions, requireText } from './argument.ts'
import type { Lossy, Source, Topology } from './graph.ts'
import { Steps } from './steps.ts'
import { Stream } from './stream.ts'

/** How a topic is read. */
export interface SourceOptions<K, V> {
  /** `text()` unless given. */
  key?: Format<K>
  value: Format<V>
  /** Picks event time, as epoch milliseconds or a `Date`. Otherwise it is the record's timestamp. */
  time?: (value: NonNullable<V>, key: K) => number | Date
  /** Where the application starts when it first reads this topic: `'earliest'` unless given. */
  from?: 'earliest' | 'latest'
  /** The most records a second that are processed, over all workers. */
  rate?: number
  /** Lets the source drop records while it is under pressure. Drops are counted. */
  lossy?: Lossy
}

/** Declares the parts of a topology. */
export class TopologyBuilder {
  readonly #graph: Topology

  constructor(graph: Topology) {
    this.#graph = graph
  }

  /** Runs SQL in a transaction before any record is processed. Each distinct text runs once, and is recorded. */
  setup(sql: string): void {
    requireText(sql, 'the SQL of setup')
    this.#graph.setup.push(sql)
  }

  /** Gives up the state of a step that has been removed. Without this, a deploy that drops the step is refused. */
  retire(name: string): void {
    requireName(name, 'the name to retire')
    this.#graph.retired.push(name)
  }

  /** Reads a topic as a stream. */
  stream<V, K = string>(topic: string, options: SourceOptions<K, V>): Stream<K, V> {
    requireName(topic, 'the topic of stream')
    requireOptions(options, ['key', 'value', 'time', 'from', 'rate', 'lossy'], `the stream of ${topic}`)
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
    const source: Source = { topic, key, value, time: time as Source['time'], from, rate, lossy, next: [] }
    this.#graph.sources.push(source)
    return new Stream(new Steps(source.next, value.nullable))
  }
}

/**
 * Defines an application. `id` names its consumer group, and its offsets and state in Postgres.
 *
 * @example
 * export default topology('order-counts', (t) => {
 *   t.stream('orders', { value: json() })
 *     .groupByKey()
 *     .count('counts')
 *     .upsert('order_counts', { key: 'customer_id', row: (orders) => ({ orders }) })
 * })
 */
export function topology(id: string, define: (t: TopologyBuilder) => void): Topology {
  requireName(id, 'the application id')
  requireCallback(define, `the definition of ${id}`)
  const graph: Topology = { kind: 'millrace.topology', id, setup: [], retired: [], sources: [] }
  define(new TopologyBuilder(graph))
  return graph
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

function requireFormat(format: Format<unknown> | undefined, what: string): void {
  if (typeof format?.decode !== 'function' || '~standard' in format) {
    throw invalidTopology(`${what} needs a format, such as json(schema), text() or bytes()`)
  }
}
