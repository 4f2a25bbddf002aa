import { type CalendarWindows, WEEKDAYS } from '../../dsl/window-kinds.ts'
import { MillraceError } from '../../error.ts'
import { zoneOffset } from '../../formats/zone-offset.ts'
import type { Grid } from './grid.ts'

const DAY_MS = 86_400_000
const PROBE_MS = 15 * 60_000
const MOST_STARTS = 4096
/** Well inside what a `Date` can hold. */
const FARTHEST_MS = 8e15

/** Numbers the days, weeks or months of UTC. */
interface Periods {
  at(time: number): number
  startOf(period: number): number
}

/** A window starts when the zone's clocks first reach its midnight. */
export function calendarGrid(windows: CalendarWindows): Grid {
  const periods = periodsOf(windows)
  const starts = new Map<number, number>()
  const startOf = (window: number): number => {
    let start = starts.get(window)
    if (start === undefined) {
      if (starts.size === MOST_STARTS) starts.clear()
      start = firstReached(windows.zone, periods.startOf(window))
      starts.set(window, start)
    }
    return start
  }
  let last = { window: 0, start: 0, end: 0 }
  const at = (time: number): number => {
    if (time >= last.start && time < last.end) return last.window
    if (Math.abs(time) > FARTHEST_MS) {
      throw new MillraceError(
        'TIME_INVALID',
        `the time ${time} is beyond the calendar: is it in milliseconds?`,
      )
    }
    let window = periods.at(time)
    while (time < startOf(window)) window--
    while (time >= startOf(window + 1)) window++
    last = { window, start: startOf(window), end: startOf(window + 1) }
    return window
  }
  return { firstAt: at, lastAt: at, startOf, endOf: (window) => startOf(window + 1) }
}

function periodsOf({ unit, weekStart }: CalendarWindows): Periods {
  if (unit === 'month') {
    const monthOf = (date: Date): number => (date.getUTCFullYear() - 1970) * 12 + date.getUTCMonth()
    return { at: (time) => monthOf(new Date(time)), startOf: (month) => Date.UTC(1970, month) }
  }
  const length = unit === 'day' ? DAY_MS : 7 * DAY_MS
  const origin = unit === 'day' ? 0 : (WEEKDAYS.indexOf(weekStart) - WEEKDAYS.indexOf('thursday')) * DAY_MS
  return { at: (time) => Math.floor((time - origin) / length), startOf: (period) => origin + period * length }
}

/** Where the clocks skip or repeat midnight, the offset from before the change applies. */
function firstReached(zone: string, midnight: number): number {
  for (let local = midnight; ; local -= PROBE_MS) {
    const offset = zoneOffset(zone, local)
    if (offset !== undefined) return midnight - offset
  }
}
