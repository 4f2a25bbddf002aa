import { printDayAndClock } from '../../../formats/print-time.ts'
import { zoneOffset } from '../../../formats/zone-offset.ts'
import { Ambiguous, BadCell, type Field } from './cell.ts'
import type { Written } from './date-cell.ts'

/** ISO 8601 text: as it is written if the field takes that, and otherwise in UTC. The fraction keeps every digit. */
export function instantOf(written: Written, zone: string | undefined, takes: Field['takes']): string {
  const { date, time = '00:00:00', fraction = '', offset } = written
  const text = `${date}T${time}${fraction}${offset ?? ''}`
  if (offset === 'Z' || ((offset || !zone) && takes?.(text))) return text
  if (!offset && !zone) throw new Ambiguous('a time with no zone', 'timeZone', ['UTC', 'Europe/Berlin'])
  const stated = Date.parse(`${date}T${time}${offset ?? 'Z'}`)
  const shift = offset ? 0 : zoneOffset(zone!, stated)
  if (shift === undefined) throw new BadCell(`is a time that the clocks of ${zone} skipped or repeated`)
  const utc = `${printDayAndClock(stated - shift, 0).slice(0, -'.000000'.length)}${fraction}Z`
  return takes && !takes(utc) && takes(text) ? text : utc
}
