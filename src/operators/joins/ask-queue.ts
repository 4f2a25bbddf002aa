import type { Store } from '../../state/store.ts'
import type { Agenda, Backlog } from '../agenda.ts'
import type { Context } from '../context.ts'

/** The longest that a row waits while its task is behind. The subscriptions of 100,000 rows take a tenth of it. */
const MOST_WAIT_MS = 30_000
const OLDEST = 'oldest'
const NEXT = 'next'

/** Under its ticket, and stamped with its unit's `seen`. */
type Entry = [id: string, dueAt: number]

/** The tickets at both ends, and the times of the oldest entry. */
interface Line {
  oldest: number
  next: number
  dueAt: number
  seen: number
}

/** Rows that wait for their turn to subscribe, which comes as soon as the task has caught up. */
export class AskQueue<Item> implements Agenda<Item>, Backlog {
  readonly name: string
  readonly clock = 'wall'
  readonly isFull = false
  readonly waits = 0
  readonly fire: Agenda<Item>['fire']
  readonly #take: (id: string) => Item
  readonly #context: Context
  readonly #store: Store
  /** A copy, since tickets are asked for at a commit, when no store may be read. */
  #line: Line | undefined
  #kept: Line | undefined

  /** `take` is bound as `Agenda.take` is. */
  constructor(context: Context, name: string, take: (id: string) => Item, fire: Agenda<Item>['fire']) {
    this.name = name
    this.fire = fire
    this.#take = take
    this.#context = context
    this.#store = context.store(name)
    context.schedule(this)
    context.track(this)
  }

  get notBefore(): number {
    const dueAt = this.#line?.dueAt ?? 0
    return dueAt === Infinity || this.#context.isBehind ? dueAt : 0
  }

  get holdsTimeAt(): number {
    return this.#loaded().seen
  }

  get oldestTicket(): number {
    return this.#line?.oldest ?? 0
  }

  get nextTicket(): number {
    return this.#line?.next ?? 0
  }

  get lag(): number {
    return this.nextTicket - this.oldestTicket
  }

  add(id: string, seen: number): void {
    const line = this.#loaded()
    const dueAt = this.#context.clock.now() + MOST_WAIT_MS
    this.#store.put(NEXT, line.next + 1)
    this.#store.put(String(line.next), [id, dueAt] satisfies Entry, seen)
    this.#line = { ...line, ...(line.oldest === line.next && { dueAt, seen }), next: line.next + 1 }
  }

  refresh(): void {
    this.#loaded()
  }

  take(): Item {
    const { oldest, next } = this.#loaded()
    const [id] = this.#store.get(String(oldest)) as Entry
    this.#store.put(String(oldest), null)
    this.#store.put(OLDEST, oldest + 1)
    this.#line = this.#lineOf(oldest + 1, next)
    return this.#take(id)
  }

  keep(): void {
    this.#kept = this.#line
  }

  undo(): void {
    this.#line = this.#kept
  }

  committed(): void {}

  #loaded(): Line {
    this.#kept ??= this.#lineOf(Number(this.#store.get(OLDEST)), Number(this.#store.get(NEXT)))
    this.#line ??= this.#kept
    return this.#line
  }

  #lineOf(oldest: number, next: number): Line {
    if (oldest === next) return { oldest, next, dueAt: Infinity, seen: Infinity }
    const [, dueAt] = this.#store.get(String(oldest)) as Entry
    return { oldest, next, dueAt, seen: this.#store.lastTime }
  }
}
