import { BEFORE_TIME } from '../../operators/trace.ts'

/** How far a task has come in event time, as it tells the tasks downstream. */
export interface Mark {
  /** The time that its records have brought it to. */
  time: number
  /** The time that it stands at if quiet input counts. It is taken back when a record comes. */
  soft: number
  /** How far others may go without it. For a task that is idle, the wall-clock time up to which it has no input. */
  bound: number
  /** Whether it has ever been caught up. */
  isLevel: boolean
}

export function noMark(): Mark {
  return { time: BEFORE_TIME, soft: BEFORE_TIME, bound: BEFORE_TIME, isLevel: false }
}

/** Makes `sum` the mark of no task at all, to which others can be added. */
export function clearSum(sum: Mark): Mark {
  sum.time = sum.soft = BEFORE_TIME
  sum.bound = Infinity
  sum.isLevel = true
  return sum
}

/** Time goes with the foremost task, and the hindmost bounds it. */
export function addMark(sum: Mark, mark: Mark): Mark {
  sum.time = Math.max(sum.time, mark.time)
  sum.soft = Math.max(sum.soft, mark.soft)
  sum.bound = Math.min(sum.bound, mark.bound)
  sum.isLevel &&= mark.isLevel
  return sum
}

export function isSameMark(a: Mark, b: Mark): boolean {
  return a.time === b.time && a.soft === b.soft && a.bound === b.bound && a.isLevel === b.isLevel
}
