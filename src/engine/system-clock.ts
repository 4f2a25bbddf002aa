import { setImmediate } from 'node:timers/promises'
import type { Clock } from './ports/clock.ts'

const origin = performance.timeOrigin

export const systemClock: Clock = {
  now: () => origin + performance.now(),
  after(ms, action) {
    const timer = setTimeout(action, ms)
    return () => clearTimeout(timer)
  },
  yield: () => setImmediate(),
  random: Math.random,
}
