import type { Link } from '../../plan/stages.ts'
import type { Inputs } from '../read/inputs.ts'
import { isSameMark, type Mark, noMark } from '../time/mark.ts'
import type { Timetable } from '../time/timetable.ts'
import type { Repartitioning } from './to-repartition.ts'

/** Under steady traffic, marks go out no more often than this, since each goes to every partition. */
const PAUSE_MS = 100

/** Tells the tasks downstream how far this one has come, through the outbox and so in order with its records. */
export class Announcer {
  readonly #outbound: Repartitioning
  readonly #timetable: Timetable
  readonly #inputs: Inputs
  readonly #told: Map<Link, Mark>
  #isLevel = false
  #nextAt = 0

  constructor(links: Link[], outbound: Repartitioning, timetable: Timetable, inputs: Inputs) {
    this.#outbound = outbound
    this.#timetable = timetable
    this.#inputs = inputs
    this.#told = new Map(links.filter(isAnnounced).map((link) => [link, noMark()]))
  }

  get hasNews(): boolean {
    for (const [link, told] of this.#told) if (!isSameMark(told, this.#markFor(link))) return true
    return false
  }

  /** Stages the marks that have changed. A batch with no record always takes them. */
  announce(hasRecords: boolean): void {
    const outbound = this.#outbound
    const now = outbound.now()
    if (hasRecords && now < this.#nextAt) return
    for (const [link, told] of this.#told) {
      const mark = this.#markFor(link)
      if (isSameMark(told, mark)) continue
      this.#told.set(link, mark)
      this.#nextAt = now + PAUSE_MS
      const to = outbound.destination(link.step.topic)
      const record = outbound.writer.mark(mark)
      for (let partition = 0; partition < to.partitions; partition++)
        outbound.stage(to, partition, null, record, now, [])
    }
  }

  #markFor({ sendsTime, isOnCycle, input }: Link): Mark {
    const { time, now } = this.#outbound
    this.#isLevel ||= this.#inputs.isLevel && time.isUpstreamLevel && this.#timetable.wakeAt > now()
    const isLevel = input.hearsLevel && this.#isLevel
    return sendsTime ? this.#timetable.mark(isOnCycle, isLevel) : { ...noMark(), isLevel }
  }
}

export function isAnnounced({ sendsTime, input }: Link): boolean {
  return sendsTime || input.hearsLevel
}
