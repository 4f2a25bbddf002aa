import { zoneOffset } from '../formats/zone-offset.ts'
import { invalidTopology, requireOptions, requireText } from './argument.ts'
import { type Duration, durationMs } from './duration.ts'

/** Covers a record that is as far ahead as `maxFuture` allows by default, and as much disorder again. */
const DEFAULT_GRACE = '10m'
const MOST_WINDOWS_PER_RECORD = 10_000

export const WEEKDAYS = [
  'sunday',
  'monday',
  'tuesday',
  'wednesday',
  'thursday',
  'friday',
  'saturday',
] as const

/** The key of a windowed result. The bounds are epoch milliseconds. */
export interface Windowed<K> {
  key: K
  start: number
  /** Part of a sliding window or a session, and just past any other. */
  end: number
}

/** What every kind of window takes. */
export interface GraceOptions {
  /** For how long after its end, in event time, a window still takes records: `'10m'` unless given. */
  grace?: Duration
}

/** Tumbling windows are those whose advance is their size. */
export interface HoppingWindows {
  readonly kind: 'hopping'
  readonly sizeMs: number
  readonly advanceMs: number
  readonly graceMs: number
}

/** What `calendar` gives. */
export interface CalendarWindows {
  readonly kind: 'calendar'
  readonly unit: 'day' | 'week' | 'month'
  readonly zone: string
  readonly weekStart: (typeof WEEKDAYS)[number]
  readonly graceMs: number
}

/** What `sliding` gives. */
export interface SlidingWindows {
  readonly kind: 'sliding'
  readonly sizeMs: number
  readonly graceMs: number
}

/** What `session` gives. */
export interface SessionWindows {
  readonly kind: 'session'
  readonly gapMs: number
  readonly graceMs: number
}

/** The argument of `windowedBy`. */
export type Windows = HoppingWindows | CalendarWindows | SlidingWindows | SessionWindows

/**
 * Windows of one size that follow each other, counted from 1970 in UTC.
 *
 * @example grouped.windowedBy(tumbling('1m', { grace: '10s' })).count('per-minute')
 */
export function tumbling(size: Duration, options: GraceOptions = {}): HoppingWindows {
  const sizeMs = durationMs(size, 'the size of tumbling')
  return { kind: 'hopping', sizeMs, advanceMs: sizeMs, graceMs: graceOf(options, 'tumbling') }
}

/**
 * Windows of one size that overlap. One starts at each multiple of `advance`.
 *
 * @example hopping('5m', { advance: '1m', grace: '10s' })
 */
export function hopping(size: Duration, options: GraceOptions & { advance: Duration }): HoppingWindows {
  const graceMs = graceOf(options, 'hopping', ['advance'])
  const sizeMs = durationMs(size, 'the size of hopping')
  const advanceMs = durationMs(options.advance, 'the advance of hopping')
  if (advanceMs > sizeMs) {
    throw invalidTopology(
      'the advance of hopping must not exceed its size, or records would fall between windows',
    )
  }
  if (sizeMs / advanceMs > MOST_WINDOWS_PER_RECORD) {
    const most = MOST_WINDOWS_PER_RECORD
    throw invalidTopology(`hopping would put each record into more than ${most} windows: raise its advance`)
  }
  return { kind: 'hopping', sizeMs, advanceMs, graceMs }
}

/** For each key, a window that ends with each record, and one that starts just after it. */
export function sliding(size: Duration, options: GraceOptions = {}): SlidingWindows {
  return {
    kind: 'sliding',
    sizeMs: durationMs(size, 'the size of sliding'),
    graceMs: graceOf(options, 'sliding'),
  }
}

/** For each key, runs of records that are at most `gap` apart. */
export function session(gap: Duration, options: GraceOptions = {}): SessionWindows {
  return {
    kind: 'session',
    gapMs: durationMs(gap, 'the gap of session'),
    graceMs: graceOf(options, 'session'),
  }
}

/**
 * The days, weeks or months of a time zone, from midnight to midnight. A week starts on Monday unless stated.
 *
 * @example calendar('day', { zone: 'Europe/Berlin', grace: '2h' })
 */
export function calendar(
  unit: CalendarWindows['unit'],
  options: GraceOptions & { zone: string; weekStart?: CalendarWindows['weekStart'] },
): CalendarWindows {
  if (!['day', 'week', 'month'].includes(unit)) {
    throw invalidTopology("the unit of calendar must be 'day', 'week' or 'month'")
  }
  const graceMs = graceOf(options, 'calendar', unit === 'week' ? ['zone', 'weekStart'] : ['zone'])
  const { zone, weekStart = 'monday' } = options
  requireText(zone, 'the zone of calendar, such as Europe/Berlin,')
  // It throws for a zone that does not exist.
  zoneOffset(zone, 0)
  if (!WEEKDAYS.includes(weekStart)) {
    throw invalidTopology(`the weekStart of calendar must be one of ${WEEKDAYS.join(', ')}`)
  }
  return { kind: 'calendar', unit, zone, weekStart, graceMs }
}

export function requireWindows(windows: Windows): void {
  if (!['hopping', 'calendar', 'sliding', 'session'].includes(windows?.kind) || !(windows.graceMs >= 0)) {
    throw invalidTopology('windowedBy needs the result of tumbling, hopping, sliding, session or calendar')
  }
}

function graceOf(options: GraceOptions, kind: string, otherOptions: string[] = []): number {
  requireOptions(options, [...otherOptions, 'grace'], kind)
  return durationMs(options.grace ?? DEFAULT_GRACE, `the grace of ${kind}`, 0)
}
