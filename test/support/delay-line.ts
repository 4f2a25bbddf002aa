import { Transform } from 'node:stream'

/** Passes each chunk on after `ms`. The next one does not wait for it, so this adds latency and limits no rate. */
export function delayLine(ms: number): Transform {
  // Timers of one length fire in the order in which they were set.
  return new Transform({
    transform(chunk, _encoding, next) {
      setTimeout(() => this.push(chunk), ms)
      next()
    },
    flush: (end) => void setTimeout(end, ms),
  })
}
