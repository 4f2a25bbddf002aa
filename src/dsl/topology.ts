import { invalidTopology, requireCallback, requireName, requireText } from './argument.ts'
import { CogroupedStream } from './cogrouped-stream.ts'
import { addFiles, type FilesOptions } from './feeds/files.ts'
import { addPoll, type PollOptions } from './feeds/poll.ts'
import type { Topology } from './graph.ts'
import type { GroupedStream } from './grouped-stream.ts'
import { addHold } from './hold.ts'
import { addGlobalTable, GlobalTable, type GlobalTableOptions } from './joins/global-table.ts'
import { addSource, type SourceOptions } from './sources.ts'
import { Stream } from './stream.ts'
import { Table } from './table.ts'
import { addTable, ROW_OPTIONS, type RowOptions } from './tables.ts'

/** How a topic is read as a stream. */
export interface StreamOptions<K, V> extends SourceOptions<K, V> {
  /** With `'hold-key'`, the later records of a key wait until its dead letter is replayed or discarded. */
  onDeadLetter?: 'hold-key'
}

/** How a topic is read as a table. */
export interface TableOptions<K, V> extends SourceOptions<K, V>, RowOptions {
  /**
   * With `'first'`, a stream that is joined with the table waits until the table has caught up. With
   * `'by-time'`, the default, a record meets the table as it was at the record's time.
   */
  load?: 'first' | 'by-time'
}

type KeyOf<Groups> = Groups[keyof Groups] extends GroupedStream<infer K, infer _> ? K : never
type ValuesOf<Groups> = {
  [Name in keyof Groups]: Groups[Name] extends GroupedStream<infer _, infer V> ? V : never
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

  /** Gives up the state of a step, or of a processor's `'step:store'`. Without this, a deploy that drops it is refused. */
  retire(name: string): void {
    const parts = typeof name === 'string' ? name.split(/:(.*)/s, 2) : [name]
    for (const part of parts) requireName(part, 'the name to retire')
    this.#graph.retired.push(name)
  }

  /** Reads a topic as a stream, or several as one. */
  stream<V, K = string>(topic: string | readonly string[], options: StreamOptions<K, V>): Stream<K, V> {
    const topics = Array.isArray(topic) && topic.length > 0 ? topic : [topic]
    const role = { isTable: false, loadsFirst: false }
    const places = topics.map((each) => addSource(this.#graph, each, options, role, ['onDeadLetter']))
    const place = places.reduce((merged, each) => merged.merge(each))
    addHold(place, topics.toSorted()[0], options.onDeadLetter)
    return new Stream(place)
  }

  /** Reads a topic as the latest value of each key. A tombstone deletes. The topic's name is that of its state. */
  table<V, K = string>(topic: string, options: TableOptions<K, V>): Table<K, NonNullable<V>> {
    const role = { isTable: true, loadsFirst: options?.load === 'first' }
    const place = addSource(this.#graph, topic, options, role, [...ROW_OPTIONS, 'load'])
    const { load = 'by-time', ttl, history, version, migrate } = options
    if (load !== 'first' && load !== 'by-time') {
      throw invalidTopology(`the "load" of ${topic} must be 'first' or 'by-time'`)
    }
    return new Table(addTable(place, topic, { ttl, history, version, migrate }))
  }

  /**
   * Reads a small topic as a table that a stream can join by any key, with no repartition. It is loaded first.
   *
   * @example orders.join('priced', t.globalTable('prices', { value: json() }), add, { on: (order) => order.sku })
   */
  globalTable<V, K = string>(
    topic: string,
    options: GlobalTableOptions<K, V>,
  ): GlobalTable<K, NonNullable<V>> {
    return new GlobalTable(addGlobalTable(this.#graph, topic, options))
  }

  /**
   * Reads a paged source into a topic, each item once. `name` is that of its cursor's state.
   *
   * @example t.poll('orders-api', { to: 'orders', start: 0, page: (after, size) => shop.orders(after, size) })
   */
  poll<Item, Cursor>(name: string, options: PollOptions<Item, Cursor>): void {
    addPoll(this.#graph, name, options as PollOptions<unknown, unknown>)
  }

  /**
   * Reads the files of a folder, or of an FTP, FTPS or SFTP server, into a topic, each row once.
   *
   * @example t.files('stock-files', { to: 'stock', from: '/srv/drop', value: json(Stock), key: (row) => row.sku })
   */
  files<Row>(name: string, options: FilesOptions<Row>): void {
    addFiles(this.#graph, name, options as FilesOptions<unknown>)
  }

  /** Brings grouped streams together, to be folded into one total for each key. */
  cogroup<Groups extends Record<string, object>>(
    groups: Groups,
  ): CogroupedStream<KeyOf<Groups>, ValuesOf<Groups>> {
    return new CogroupedStream(groups)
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
  const graph: Topology = { kind: 'millrace.topology', id, setup: [], retired: [], sources: [], roots: [] }
  define(new TopologyBuilder(graph))
  return graph
}
