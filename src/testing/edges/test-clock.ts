import type { Clock } from '../../engine/ports/clock.ts'

interface Timer {
  at: number
  action: () => void
}

/** Its multiples are spread evenly between whole numbers. */
const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2

const PAUSE_MS = 100

/** A clock that stands still until it is moved, and whose timers and yields run only when it is told to. */
export class TestClock implements Clock {
  /** Its timers do not stop the clock on its way: they run late. */
  readonly routine: Clock
  /** As `routine`, but it skips the short pauses in which work is gathered. */
  readonly hasty: Clock
  readonly #exact = new Set<Timer>()
  readonly #routine = new Set<Timer>()
  readonly #yielded: (() => void)[] = []
  #now: number
  #draws = 0

  constructor(now: number) {
    this.#now = now
    this.routine = this.#with((ms, action) => this.#set(this.#routine, ms, action))
    this.hasty = this.#with((ms, action) => this.routine.after(ms < PAUSE_MS ? 0 : ms, action))
  }

  /** When the next timer that is not routine is due. */
  get nextAt(): number {
    return earliest(this.#exact)?.at ?? Infinity
  }

  now(): number {
    return this.#now
  }

  after(ms: number, action: () => void): () => void {
    return this.#set(this.#exact, ms, action)
  }

  yield(): Promise<void> {
    return new Promise((resolve) => this.#yielded.push(resolve))
  }

  random(): number {
    return (++this.#draws * GOLDEN_RATIO) % 1
  }

  moveTo(time: number): void {
    this.#now = Math.max(this.#now, time)
  }

  /** Ends one yield, or else runs one timer that is due. Returns false if there is neither. */
  step(): boolean {
    const action = this.#yielded.shift() ?? this.#takeDue(this.#exact) ?? this.#takeDue(this.#routine)
    action?.()
    return action !== undefined
  }

  #with(after: Clock['after']): Clock {
    return { now: () => this.now(), after, yield: () => this.yield(), random: () => this.random() }
  }

  #set(timers: Set<Timer>, ms: number, action: () => void): () => void {
    const timer = { at: this.#now + ms, action }
    timers.add(timer)
    return () => void timers.delete(timer)
  }

  #takeDue(timers: Set<Timer>): (() => void) | undefined {
    const timer = earliest(timers)
    if (timer === undefined || timer.at > this.#now) return undefined
    timers.delete(timer)
    return timer.action
  }
}

function earliest(timers: Set<Timer>): Timer | undefined {
  let first: Timer | undefined
  for (const timer of timers) if (first === undefined || timer.at < first.at) first = timer
  return first
}
