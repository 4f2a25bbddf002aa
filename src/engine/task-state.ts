import type { PlannedStore } from '../plan/plan.ts'
import { Cache } from '../state/cache.ts'
import { free } from '../state/free.ts'
import type { Replica } from '../state/replica.ts'
import { Store, type StoreOptions } from '../state/store.ts'
import { Compaction, logCost, needsCompaction } from './compaction.ts'
import type { Batch, Changes, TaskRow } from './ports/ledger.ts'

/** A running task's stores: their way into the changelog, and from a confirmed commit onto the disk. */
export class TaskState {
  readonly cache: Cache
  /** By name. */
  readonly stores: Map<string, Store>
  readonly #storeIds: number[]
  readonly #replica: Replica
  /** Confirmed changes that are not all on the disk yet, oldest first. */
  readonly #applying: Generator<void>[] = []
  #confirmed: TaskRow
  #sealed: TaskRow
  #compaction: Compaction | undefined
  #lastLogCost = 0

  constructor(stores: (PlannedStore & StoreOptions)[], replica: Replica, row: TaskRow) {
    this.cache = new Cache(replica.disk)
    this.stores = new Map(stores.map((store) => [store.name, new Store(store, this.cache)]))
    this.#storeIds = stores.map(({ id }) => id)
    this.#replica = replica
    this.#confirmed = this.#sealed = row
  }

  /** Whether there is something to commit even if no record has been read. */
  get hasMoved(): boolean {
    return this.#compaction?.hasMoved ?? false
  }

  /** Does about a millisecond of work on the disk. No store may be read until this returns false. */
  step(): boolean {
    this.cache.purge()
    const applying = this.#applying[0]
    if (applying !== undefined) {
      if (applying.next().done) this.#applying.shift()
      return true
    }
    const isPublishing = this.#sealed.snapshot !== this.#confirmed.snapshot
    if (this.#compaction === undefined && !isPublishing && needsCompaction(this.#confirmed)) {
      this.#compaction = new Compaction(this.#replica.disk, this.#storeIds, this.#confirmed)
    }
    return this.#compaction?.step(this.#lastLogCost) ?? false
  }

  /** Takes what has changed, and fills in the state's part of the commit's `row`. */
  seal(row: TaskRow): Pick<Batch, 'changes' | 'snapshot'> {
    const changes = this.#drain(row)
    this.#lastLogCost = logCost(changes)
    row.state = changes?.commit ?? row.state
    row.logBytes += this.#lastLogCost
    const snapshot = this.#compaction?.seal(row)
    if (this.#compaction?.isScanned) this.#compaction = undefined
    this.#sealed = row
    return { changes, snapshot }
  }

  /** Frees the batch's bytes, so the ledger must have kept none of them. */
  confirm({ row, changes, rows }: Batch): void {
    this.#confirmed = row
    if (changes) this.#applying.push(this.#apply(changes))
    for (const written of rows.values()) written.release()
  }

  *#apply({ entries, commit }: Changes): Generator<void> {
    yield* this.#replica.apply(entries, commit)
    free(entries)
  }

  #drain(row: TaskRow): Changes | undefined {
    const entries = this.cache.drain()
    return entries.length === 0 ? undefined : { commit: row.commit, parent: row.state, entries }
  }
}
