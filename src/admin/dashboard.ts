import { Chores } from '../engine/chores.ts'
import { systemClock } from '../engine/system-clock.ts'
import type { Graph } from '../plan/describe.ts'
import { LOOK_MS, type StoredReport } from '../report/report.ts'
import { groupView } from './group-view.ts'
import type { Machine } from './machine.ts'
import { ifSoon, type Member } from './member.ts'
import type { GroupView, Letters, Sample, View } from './view.ts'

/** While nobody looks, the plots get a point this often. */
const UNWATCHED_MS = 10_000
const HISTORY_MS = 30 * 60_000

/** The last answer of a read from Postgres. At most one is under way, however long it hangs. */
class Reading<T> {
  last: T | undefined
  #pending: Promise<T> | undefined

  /** Returns whether `last` is current. */
  async refresh(read: (() => Promise<T>) | undefined): Promise<boolean> {
    this.#pending ??= read?.().finally(() => {
      this.#pending = undefined
    })
    const answer = await ifSoon(this.#pending)
    this.last = answer ?? this.last
    return answer !== undefined
  }
}

/** Puts the group's reports together, with this machine's own taken afresh, and keeps their history. */
export class Dashboard {
  readonly #graph: Graph
  readonly #machine: Machine
  readonly #chores = new Chores(systemClock, () => {})
  readonly #reports = new Reading<StoredReport[]>()
  readonly #letters = new Reading<Letters>()
  #history: Sample[] = []

  constructor(graph: Graph, machine: Machine) {
    this.#graph = graph
    this.#machine = machine
  }

  start(): void {
    this.#chores.every(UNWATCHED_MS, () => this.#look())
  }

  stop(): void {
    this.#chores.stop()
  }

  async view(): Promise<View> {
    const { group, member, isCurrent } = await this.#look()
    if (isCurrent) await this.#letters.refresh(member && (() => member.letters()))
    return {
      ...group,
      application: this.#graph.id,
      history: this.#history,
      stores: (await ifSoon(member?.stores())) ?? [],
      letters: this.#letters.last ?? null,
      isCurrent,
    }
  }

  async #look(): Promise<{ group: GroupView; member: Member | undefined; isCurrent: boolean }> {
    const present = await this.#machine.present()
    const member = present[0]?.member
    const isCurrent = await this.#reports.refresh(member && (() => member.reports()))
    const own = present.map(({ report }) => report)
    const others = (this.#reports.last ?? []).filter(({ id }) => !own.some((report) => report.id === id))
    const now = Date.now()
    const group = isCurrent
      ? groupView(this.#graph, [...own, ...others], [], now)
      : groupView(this.#graph, own, others, now)
    if (now - (this.#history.at(-1)?.at ?? 0) >= LOOK_MS / 2)
      this.#history = [...this.#history.filter(({ at }) => now - at < HISTORY_MS), group.now]
    return { group, member, isCurrent }
  }
}
