const DAY_MS = 86_400_000
const KEPT_DAYS = 512
const PAIRS = Array.from({ length: 60 }, (_, i) => String(i).padStart(2, '0'))
const TRIPLES = Array.from({ length: 1000 }, (_, i) => String(i).padStart(3, '0'))

/** `toISOString` takes longer than all the rest, and records share few days. */
const keptDays: ({ days: number; text: string } | undefined)[] = Array.from({ length: KEPT_DAYS })

/** `2024-03-01` for a count of days since 1970, within the range of a `Date`. */
export function printDay(days: number): string {
  const slot = days & (KEPT_DAYS - 1)
  const kept = keptDays[slot]
  if (kept?.days === days) return kept.text
  const text = new Date(days * DAY_MS).toISOString().slice(0, -'T00:00:00.000Z'.length)
  keptDays[slot] = { days, text }
  return text
}

/** `10:00:35.123897` for a time since midnight. */
export function printClock(ms: number, micros: number): string {
  const seconds = Math.floor(ms / 1000)
  const minutes = Math.floor(seconds / 60)
  return `${PAIRS[Math.floor(minutes / 60)]}:${PAIRS[minutes % 60]}:${PAIRS[seconds % 60]}.${TRIPLES[ms % 1000]}${TRIPLES[micros]}`
}

/** `2024-03-01T10:00:35.123897` for a time since 1970. */
export function printDayAndClock(epochMs: number, micros: number): string {
  const days = Math.floor(epochMs / DAY_MS)
  return `${printDay(days)}T${printClock(epochMs - days * DAY_MS, micros)}`
}
