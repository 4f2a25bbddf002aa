import { MillraceError } from '../error.ts'
import { parseOffset } from './parse-time.ts'

const DAY_MS = 86_400_000
const MAX_ZONES = 1000

interface Zone {
  clock: Intl.DateTimeFormat
  /** The last day asked about, and the offsets before and after it. Asking `Intl` takes microseconds. */
  day: number
  offsets: number[]
}

const zones = new Map<string, Zone>()

/** The UTC offset of `name` when its clocks showed `localMs`, unless they showed that twice or never. */
export function zoneOffset(name: string, localMs: number): number | undefined {
  if (name === 'UTC') return 0
  const zone = zoneNamed(name)
  const day = Math.floor(localMs / DAY_MS)
  if (zone.day !== day) {
    zone.offsets = [...new Set([day - 1, day + 2].map((near) => offsetAt(zone, near * DAY_MS)))]
    zone.day = day
  }
  if (zone.offsets.length === 1) return zone.offsets[0]
  const fitting = zone.offsets.filter((offset) => offsetAt(zone, localMs - offset) === offset)
  return fitting.length === 1 ? fitting[0] : undefined
}

function zoneNamed(name: string): Zone {
  let zone = zones.get(name)
  if (zone) return zone
  try {
    const clock = new Intl.DateTimeFormat('en-US', { timeZone: name, timeZoneName: 'longOffset' })
    zone = { clock, day: Number.NaN, offsets: [] }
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
