/** What a clock showed, counted as if it were in UTC, and its distance from UTC where that was given. */
export interface LocalTime {
  localMs: number
  micros: number
  offsetMs: number | undefined
}

const TIME =
  /^(\d{4}|[+-]\d{4,6})-(\d\d)-(\d\d)[T ](\d\d):(\d\d)(?::(\d\d)(?:[.,](\d{1,30}))?)? ?(Z|UTC|[+-][\d:]{2,8})?$/i
const OFFSET = /^([+-])([01]\d)(?::?([0-5]\d)(?::([0-5]\d))?)?$/
/** The calendar repeats after 400 years. */
const CYCLE_MS = 146_097 * 86_400_000

/** Reads an ISO 8601 date and time, or gives the reason why the text is none. */
export function parseTime(text: string): LocalTime | string {
  const match = TIME.exec(text)
  if (!match) return 'it is not ISO 8601 text such as 2024-03-01T10:00:35.123897Z'
  const year = Number(match[1])
  const month = Number(match[2])
  const day = Number(match[3])
  const hour = Number(match[4])
  const minute = Number(match[5])
  const second = Number(match[6] ?? 0)
  const fraction = match[7] ?? ''
  // Date.UTC takes years below 100 to be in the 1900s.
  const cycles = year >= 0 && year < 100 ? 1 : 0
  const midnight = Date.UTC(year + 400 * cycles, month - 1, day)
  const overflows = day > 28 && midnight >= Date.UTC(year + 400 * cycles, month, 1)
  if (month < 1 || month > 12 || day < 1 || overflows) return 'the calendar has no such day'
  if (hour > 23 || minute > 59 || second > 59) return 'a day has no such time'
  if (fraction.length > 6 && Number(fraction.slice(6)) > 0) return 'it is finer than a microsecond'
  const offsetMs = match[8] === undefined ? undefined : parseOffset(match[8])
  if (Number.isNaN(offsetMs)) return 'its UTC offset is out of range'
  const micros = Number(fraction.slice(0, 6).padEnd(6, '0'))
  const clockMs = ((hour * 60 + minute) * 60 + second) * 1000 + Math.floor(micros / 1000)
  return { localMs: midnight - cycles * CYCLE_MS + clockMs, micros: micros % 1000, offsetMs }
}

/** Milliseconds east of UTC in text such as `+07:00`, or NaN. Text with no sign is UTC. */
export function parseOffset(text: string): number {
  if (text[0] !== '+' && text[0] !== '-') return 0
  const [, sign, hours, minutes = 0, seconds = 0] = OFFSET.exec(text) ?? []
  return (sign === '-' ? -1000 : 1000) * ((Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds))
}
