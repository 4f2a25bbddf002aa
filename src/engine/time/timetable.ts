import type { Agenda, Backlog } from '../../operators/agenda.ts'
import type { Schedule } from '../ports/ledger.ts'
import type { EventTime } from './event-time.ts'
import type { Mark } from './mark.ts'

/** Moves a task's event time, and says which agenda is due on the way. */
export class Timetable {
  /** Whether nothing was due at the last look, and no unit has run since. */
  isSettled = false
  /** Whether a backlog was full at the last look. */
  isFull = false
  readonly backlogs: Backlog[] = []
  readonly #time: EventTime
  readonly #inEventTime: Agenda[] = []
  readonly #onIdle: Agenda[] = []
  readonly #onWallClock: Agenda[] = []
  /** Those of them that work a backlog off. The others would add to a full one. */
  readonly #resuming: Agenda[] = []
  /** The agendas in event time that lie behind a backlog. */
  readonly #held = new Set<Agenda>()
  #hold = Infinity

  constructor(time: EventTime) {
    this.#time = time
  }

  get agendas(): Agenda[] {
    return [...this.#inEventTime, ...this.#onWallClock]
  }

  /** Whether anything would fire if the input stayed quiet. */
  get awaitsIdle(): boolean {
    return this.#onIdle.some(({ notBefore }) => notBefore < Infinity)
  }

  /** Nothing is due on the wall clock before this. */
  get wakeAt(): number {
    return this.#openWall.reduce((at, { notBefore }) => Math.min(at, notBefore), Infinity)
  }

  add(agenda: Agenda, isHeld = false): void {
    if (isHeld && agenda.clock !== 'wall') this.#held.add(agenda)
    if (agenda.clock === 'wall') this.#onWallClock.push(agenda)
    else this.#inEventTime.push(agenda)
    if (agenda.resumes) this.#resuming.push(agenda)
    if (agenda.clock === 'idle') this.#onIdle.push(agenda)
  }

  /** The event time at which an agenda's steps stand. */
  timeOf(agenda: Agenda): number {
    return this.#held.has(agenda) ? this.#time.held : this.#time.reached
  }

  /** The agenda whose first item fires next, if one is due. */
  due(now: number): Agenda | undefined {
    this.#hold = Infinity
    this.isFull = false
    for (const { holdsTimeAt, isFull } of this.backlogs) {
      this.#hold = Math.min(this.#hold, holdsTimeAt)
      this.isFull ||= isFull
    }
    const due = (this.isFull ? undefined : this.#dueInEventTime()) ?? this.#earliest(this.#openWall, now)
    this.isSettled = due === undefined && !(this.isFull && this.agendas.length > this.#resuming.length)
    return due
  }

  /** What the task may tell those downstream. On a cycle it cannot wait for what it has yet to hear back. */
  mark(isOnCycle: boolean, isLevel: boolean): Mark {
    const { held, hasBackInputs } = this.#time
    const skipsBack = isOnCycle && hasBackInputs
    const inputs = this.#time.read(!skipsBack)
    // Even an idle task must not be overtaken while it has results to send, or they would be late.
    const waiting = this.#onIdle.reduce((at, { notBefore }) => Math.min(at, notBefore), this.#hold)
    const limit = this.isSettled ? waiting : held
    const time = Math.max(held, skipsBack ? Math.min(inputs.time, limit) : held)
    const within = (value: number): number => Math.max(time, Math.min(value, limit, Number.MAX_SAFE_INTEGER))
    return { time, soft: within(inputs.soft), bound: within(inputs.bound), isLevel }
  }

  /** `isAnnounced` says whether those downstream have its latest mark. */
  save(isAnnounced: boolean): Schedule {
    const tickets = this.backlogs.map(({ name, oldestTicket, nextTicket }) => [
      name,
      [oldestTicket, nextTicket],
    ])
    return {
      time: this.#time.save(),
      isSettled: this.isSettled && isAnnounced,
      tickets: Object.fromEntries(tickets),
    }
  }

  /** For each commit, with what `save` gave for it. */
  confirm({ tickets }: Schedule): void {
    for (const backlog of this.backlogs) backlog.committed(tickets[backlog.name]![1])
  }

  get #openWall(): Agenda[] {
    return this.isFull ? this.#resuming : this.#onWallClock
  }

  #dueInEventTime(): Agenda | undefined {
    const time = this.#time
    const inputs = time.read(true)
    let limit = Math.max(time.reached, inputs.time)
    // Quiet input moves time only as far as something waits, so that it makes as few records late as it can.
    const { soft } = inputs
    if (soft > limit) limit = Math.max(limit, this.#earliest(this.#onIdle, soft)?.notBefore ?? limit)
    const due = this.#earliest(this.#inEventTime, limit)
    const at = due?.notBefore ?? limit
    time.reached = Math.max(time.reached, at)
    time.held = Math.max(time.held, Math.min(at, this.#hold))
    return due
  }

  #earliest(agendas: Agenda[], upTo: number): Agenda | undefined {
    let first: Agenda | undefined
    for (const agenda of agendas) {
      const limit = upTo > this.#hold && this.#held.has(agenda) ? this.#hold : upTo
      if (agenda.notBefore > limit) continue
      agenda.refresh()
      if (agenda.notBefore <= limit && (first === undefined || agenda.notBefore < first.notBefore))
        first = agenda
    }
    return first
  }
}
