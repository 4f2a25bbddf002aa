import type { Stretch } from '../pressure/flood-guard.ts'
import type { TaskRow } from './ports/ledger.ts'
import { FOREVER } from './time/event-time.ts'

/** Where a task's commits stand. At most one is in flight. */
export class CommitTrack {
  confirmed: TaskRow
  /** The row of the commit in flight, or else `confirmed`. */
  sealed: TaskRow
  /** The input of the commit in flight, or else none, at the confirmed progress. */
  stretch: Stretch
  /** Whether time has been ended since the last seal. */
  owesSchedule = false
  /** How many of the mender's units are confirmed. */
  mended = 0
  #sealedMended = 0

  constructor(row: TaskRow, progress: number) {
    this.confirmed = this.sealed = row
    this.stretch = { from: progress, to: progress, records: 0 }
  }

  get isInFlight(): boolean {
    return this.sealed !== this.confirmed
  }

  /** Whether the last confirmed commit left nothing undone that was due. */
  get isSettled(): boolean {
    const isOwed = this.owesSchedule || (this.isInFlight && this.sealed.schedule?.time.quietUntil === FOREVER)
    return !isOwed && this.confirmed.schedule?.isSettled !== false
  }

  seal(row: TaskRow, progress: number, records: number, mended: number): void {
    this.sealed = row
    this.stretch = { from: this.stretch.to, to: progress, records }
    this.owesSchedule = false
    this.#sealedMended = mended
  }

  confirm(): void {
    const { to } = this.stretch
    this.confirmed = this.sealed
    this.stretch = { from: to, to, records: 0 }
    this.mended = this.#sealedMended
  }
}
