import ms from 'ms'
import { invalidTopology } from './argument.ts'

/** A length of time, such as `'500ms'`, `'10s'`, `'5m'`, `'2h'` or `'30d'`. */
export type Duration = `${number}${'ms' | 's' | 'm' | 'h' | 'd' | 'w'}`

/** In whole milliseconds. Zero is refused unless `least` allows it. */
export function durationMs(duration: unknown, what: string, least: 0 | 1 = 1): number {
  const isSpelt = typeof duration === 'string' && /^\d{1,12}(\.\d+)?(ms|s|m|h|d|w)$/.test(duration)
  const length = isSpelt ? Math.round(ms(duration as Duration)) : Number.NaN
  if (length >= least && Number.isSafeInteger(length)) return length
  const above = least > 0 ? ' above zero' : ''
  throw invalidTopology(`${what} must be a duration${above}, such as '500ms', '10s', '5m', '2h' or '30d'`)
}
