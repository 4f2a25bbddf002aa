import { MillraceError } from '../error.ts'
import { parseOffset } from './parse-time.ts'

const DAY_MS = 86_400_000
const MAX_ZONES = 1000
/** Over all zones. They cover 50 years in one. */
const MAX_DAYS = 20_000

interface Zone {
  clock: Intl.DateTimeFormat
  /** The offsets before and after each day that has been asked about. Asking `Intl` takes microseconds. */
  days: Map<number, number[]>
}

const zones = new Map<string, Zone>()
let keptDays = 0

/** The UTC offset of `name` when its clocks showed `localMs`, unless they showed that twice or never. */
export function zoneOffset(name: string, localMs: number): number | undefined {
  if (name === 'UTC') return 0
  const zone = zoneNamed(name)
  const offsets = offsetsAround(zone, Math.floor(localMs / DAY_MS))
  if (offsets.length === 1) return offsets[0]
  const fitting = offsets.filter((offset) => offsetAt(zone, localMs - offset) === offset)
  return fitting.length === 1 ? fitting[0] : undefined
}

function offsetsAround(zone: Zone, day: number): number[] {
  let offsets = zone.days.get(day)
  if (offsets) return offsets
  offsets = [...new Set([day - 1, day + 2].map((near) => offsetAt(zone, near * DAY_MS)))]
  if (++keptDays % MAX_DAYS === 0) for (const { days } of zones.values()) days.clear()
  zone.days.set(day, offsets)
  return offsets
}

function zoneNamed(name: string): Zone {
  let zone = zones.get(name)
  if (zone) return zone
  try {
    const clock = new Intl.DateTimeFormat('en-US', { timeZone: name, timeZoneName: 'longOffset' })
    zone = { clock, days: new Map() }
  } catch {
    throw new MillraceError('INVALID_ZONE', `${name} is no time zone. Name one such as UTC or Europe/Berlin.`)
  }
  if (zones.size === MAX_ZONES) zones.clear()
  zones.set(name, zone)
  return zone
}

function offsetAt({ clock }: Zone, epochMs: number): number {
  return parseOffset(clock.format(epochMs).split('GMT')[1]!)
}
