import type { PlannedStore } from '../plan/plan.ts'
import { EntryWriter } from '../state/entries.ts'
import type { Replica } from '../state/replica.ts'
import { Store } from '../state/store.ts'
import { Compaction, logCost, needsCompaction } from './compaction.ts'
import type { Batch, Changes, TaskRow } from './ports/ledger.ts'

const TYPICAL_ENTRY_BYTES = 64

/** A running task's stores: their way into the changelog, and from a confirmed commit onto the disk. */
export class TaskState {
  readonly named: Map<string, Store>
  readonly #stores: Store[]
  readonly #replica: Replica
  /** Confirmed changes that are not all on the disk yet, oldest first. */
  readonly #applying: Generator<void>[] = []
  #confirmed: TaskRow
  #sealed: TaskRow
  #compaction: Compaction | undefined
  #lastLogCost = 0

  constructor(stores: PlannedStore[], replica: Replica, row: TaskRow) {
    this.named = new Map(stores.map(({ name, id }) => [name, new Store(id, replica.disk)]))
    this.#stores = [...this.named.values()].sort((a, b) => a.id - b.id)
    this.#replica = replica
    this.#confirmed = this.#sealed = row
  }

  /** About how much heap recently used state takes. */
  get bytes(): number {
    return this.#stores.reduce((bytes, store) => bytes + store.youngBytes, 0)
  }

  /** Whether there is something to commit even if no record has been read. */
  get hasMoved(): boolean {
    return this.#compaction?.hasMoved ?? false
  }

  /** Does about a millisecond of work on the disk. No store may be read until this returns false. */
  step(): boolean {
    const applying = this.#applying[0]
    if (applying !== undefined) {
      if (applying.next().done) this.#applying.shift()
      return true
    }
    const isPublishing = this.#sealed.snapshot !== this.#confirmed.snapshot
    if (this.#compaction === undefined && !isPublishing && needsCompaction(this.#confirmed)) {
      const stores = this.#stores.map((store) => store.id)
      this.#compaction = new Compaction(this.#replica.disk, stores, this.#confirmed)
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

  /** Frees cache. Only while no earlier commit is in flight and nothing has changed since `seal`. */
  age(): void {
    for (const store of this.#stores) store.age()
  }

  confirm({ row, changes }: Batch): void {
    this.#confirmed = row
    if (changes) this.#applying.push(this.#replica.apply(changes.entries, changes.commit))
  }

  #drain(row: TaskRow): Changes | undefined {
    const keys = this.#stores.reduce((count, store) => count + store.changedKeys, 0)
    if (keys === 0) return undefined
    const entries = new EntryWriter(keys * TYPICAL_ENTRY_BYTES)
    for (const store of this.#stores) store.drain(entries)
    return { commit: row.commit, parent: row.state, entries: entries.finish() }
  }
}
