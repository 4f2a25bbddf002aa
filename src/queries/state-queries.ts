import type { Topology } from '../dsl/graph.ts'
import type { TaskRow } from '../engine/ports/ledger.ts'
import { MillraceError } from '../error.ts'
import { parseTaskId, type TaskId } from '../plan/task-id.ts'
import { PostgresLedger } from '../postgres/ledger/ledger.ts'
import { readPlan } from '../postgres/ledger/plans.ts'
import { requireCurrentSchema } from '../postgres/ledger/schema.ts'
import { readRows } from '../postgres/ledger/task-rows.ts'
import { explain } from '../postgres/server-error.ts'
import type { Database } from '../postgres/sql.ts'
import type { Disk } from '../state/disk.ts'
import { partitionOf } from '../state/partition-of.ts'
import { Span } from '../state/span.ts'
import { copyFromChangelog } from './changelog-copy.ts'
import { findStore, type QueryableStore, queryableStores } from './layouts.ts'
import type { OpenDisks } from './open-disks.ts'
import { DEFAULT_LIMIT, MAX_LIMIT, type StateAnswer, type StateEntry, type StateQuery } from './query.ts'
import { type Found, invalidQuery, Selection } from './selection.ts'

/** Reads an application's committed state: from a worker's own disks where it can, and else from the changelog. */
export class StateQueries {
  readonly stores: QueryableStore[]
  readonly #application: string
  readonly #database: Database
  readonly #ledger: PostgresLedger
  readonly #disks: OpenDisks | undefined
  #hasSchema = false

  constructor(topology: Topology, database: Database, disks?: OpenDisks) {
    this.stores = queryableStores(topology)
    this.#application = topology.id
    this.#database = database
    this.#ledger = new PostgresLedger(topology.id, database)
    this.#disks = disks
  }

  /** With `onlyLocal`, tasks that this worker does not hold are named in place of being read. */
  async query(query: StateQuery, { onlyLocal = false } = {}): Promise<StateAnswer> {
    const { limit = DEFAULT_LIMIT } = query
    if (!Number.isInteger(limit) || limit < 1 || limit > MAX_LIMIT)
      throw invalidQuery(`the limit must be a whole number from 1 to ${MAX_LIMIT}`)
    const { store, selection, rows } = await this.#locate(query)
    // A processor chooses the keys of its own stores, so any number of tasks may have one.
    const hasOneHome = query.key !== undefined && store.spec.keyFormat !== 'own'
    const read = (disk: Disk): Found[] =>
      selection
        .read(disk)
        .take(limit + 1)
        .toArray()
    let found: [text: string, entry: StateEntry][] = []
    let elsewhere: TaskId[] = []
    for (const row of this.#cheapestFirst(rows, query.key)) {
      const { task } = row
      if (onlyLocal && !this.#disks?.isOpen(task)) {
        elsewhere.push(task)
        continue
      }
      const more =
        (await this.#disks?.readAt(row, read)) ?? read(await copyFromChangelog(this.#ledger, row, selection))
      for (const [text, entry] of more) found.push([text, { ...entry, task }])
      found = found.sort(([a], [b]) => (a < b ? -1 : Number(a > b))).slice(0, limit + 1)
      if (found.length > limit) selection.endAt(found[limit]![0])
      if (hasOneHome && found.length > 0) {
        elsewhere = []
        break
      }
    }
    return {
      entries: found.slice(0, limit).map(([, entry]) => entry),
      hasMore: found.length > limit,
      elsewhere,
    }
  }

  /** Every entry that matches, whatever the limit, task by task. It holds one task's part in memory. */
  async *entries(query: StateQuery): AsyncGenerator<StateEntry> {
    const { selection, rows } = await this.#locate(query)
    for (const row of rows) {
      const disk = await copyFromChangelog(this.#ledger, row, selection)
      for (const [, entry] of selection.read(disk)) yield { ...entry, task: row.task }
    }
  }

  async #locate(
    query: StateQuery,
  ): Promise<{ store: QueryableStore; selection: Selection; rows: TaskRow[] }> {
    const store = findStore(this.stores, query.store)
    const { name, kind, keyFormat } = store.spec
    try {
      if (!this.#hasSchema) await requireCurrentSchema(this.#database)
      this.#hasSchema = true
      const plan = await readPlan(this.#database, this.#application)
      const stage = plan?.stages.find(({ stores }) => stores.some((each) => each.name === name))
      const planned = stage?.stores.find((each) => each.name === name)
      if (planned?.kind !== kind || planned.keyFormat !== keyFormat) {
        const message = `${this.#application} has not run with store ${name} as this topology has it. Use the code that is deployed`
        throw new MillraceError('STORE_UNKNOWN', message)
      }
      const rows = await readRows(this.#database, this.#application)
      const selection = new Selection(store, planned.id, query)
      return { store, selection, rows: rows.filter(({ task }) => parseTaskId(task).stage === stage!.id) }
    } catch (error) {
      throw explain(error, `query store ${name}`)
    }
  }

  /** A producer may place keys as it likes, so the Java client's choice of partition is only tried early. */
  #cheapestFirst(rows: TaskRow[], key: unknown): TaskRow[] {
    const likely = typeof key === 'string' ? partitionOf(new Span(Buffer.from(key)), rows.length) : -1
    const costOf = ({ task }: TaskRow): number =>
      (this.#disks?.isOpen(task) ? 0 : 2) + Number(parseTaskId(task).partition !== likely)
    return rows.toSorted((a, b) => costOf(a) - costOf(b))
  }
}
