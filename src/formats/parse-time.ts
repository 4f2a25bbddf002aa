/** What a clock showed, counted as if it were in UTC, and its distance from UTC where that was given. */
export interface LocalTime {
  localMs: number
  micros: number
  offsetMs: number | undefined
}

const TIME =
  /^(?:\d{4}|[+-]\d{4,6})-\d\d-\d\d[Tt ]\d\d:\d\d(?::\d\d(?:[.,]\d{1,30})?)? ?(?:[Zz]|UTC|[+-][\d:]{2,8})?$/
const OFFSET = /^([+-])([01]\d)(?::?([0-5]\d)(?::([0-5]\d))?)?$/
/** The calendar repeats after 400 years. */
const CYCLE_MS = 146_097 * 86_400_000

/** Reads an ISO 8601 date and time, or gives the reason why the text is none. */
export function parseTime(text: string): LocalTime | string {
  // Reading digits by their places takes a third of the time that capturing them does.
  if (!TIME.test(text)) return 'it is not ISO 8601 text such as 2024-03-01T10:00:35.123897Z'
  const dash = text.indexOf('-', 4)
  const year = dash === 4 ? 100 * pair(text, 0) + pair(text, 2) : Number(text.slice(0, dash))
  const month = pair(text, dash + 1)
  const day = pair(text, dash + 4)
  const hour = pair(text, dash + 7)
  const minute = pair(text, dash + 10)
  const hasSeconds = text[dash + 12] === ':'
  const second = hasSeconds ? pair(text, dash + 13) : 0
  let at = dash + (hasSeconds ? 15 : 12)
  let micros = 0
  if (text[at] === '.' || text[at] === ',') {
    for (let weight = 100_000; ++at < text.length && isDigit(text, at); weight = Math.floor(weight / 10)) {
      if (weight === 0 && text[at] !== '0') return 'it is finer than a microsecond'
      micros += weight * digit(text, at)
    }
  }
  if (text[at] === ' ') at++
  // Date.UTC takes years below 100 to be in the 1900s.
  const cycles = year >= 0 && year < 100 ? 1 : 0
  const midnight = Date.UTC(year + 400 * cycles, month - 1, day)
  const overflows = day > 28 && midnight >= Date.UTC(year + 400 * cycles, month, 1)
  if (month < 1 || month > 12 || day < 1 || overflows) return 'the calendar has no such day'
  if (hour > 23 || minute > 59 || second > 59) return 'a day has no such time'
  const offsetMs = at === text.length ? undefined : parseOffset(text.slice(at))
  if (Number.isNaN(offsetMs)) return 'its UTC offset is out of range'
  const clockMs = ((hour * 60 + minute) * 60 + second) * 1000 + Math.floor(micros / 1000)
  return { localMs: midnight - cycles * CYCLE_MS + clockMs, micros: micros % 1000, offsetMs }
}

/** Milliseconds east of UTC in text such as `+07:00`, or NaN. Text with no sign is UTC. */
export function parseOffset(text: string): number {
  if (text[0] !== '+' && text[0] !== '-') return 0
  const [, sign, hours, minutes = 0, seconds = 0] = OFFSET.exec(text) ?? []
  return (sign === '-' ? -1000 : 1000) * ((Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds))
}

function digit(text: string, at: number): number {
  return text.charCodeAt(at) - 0x30
}

function isDigit(text: string, at: number): boolean {
  return digit(text, at) >= 0 && digit(text, at) <= 9
}

function pair(text: string, at: number): number {
  return 10 * digit(text, at) + digit(text, at + 1)
}
