import type { Fault, Situation, Tally } from './faults.ts'
import type { Random } from './random.ts'
import { Timeline } from './timeline.ts'

/** Many times what any seed needs. Past this, something spins. */
const MAX_EVENTS = 2_000_000

/** What may be said when the ledger has lost a commit whose output has left, or whose input has been purged. */
const HALTS_AFTER_FAILOVER = ['OUTPUT_DIVERGED', 'OFFSET_OUT_OF_RANGE']

/** Ends a run in which the engine has halted, and was right to. */
export class RightHalt extends Error {}

export interface Weather {
  faults: Set<Fault>
  /** Scales the chance of every fault. */
  intensity: number
  /** The usual time that a message takes. */
  latencyMs: number
  /** The time that passes between two looks at a worker's clock. */
  workMs: number
}

/** What all parts of one simulation share: time, chance, faults and the verdict. */
export class World {
  readonly timeline = new Timeline()
  readonly random: Random
  readonly weather: Weather
  readonly tally: Tally = new Map()
  isUnfinished: () => boolean = () => false
  trace: ((line: string) => void) | undefined
  /** Whether a failover has lost a commit in an application with Kafka output. */
  mayHalt = false
  #isCalm = false
  #failure: unknown
  /** When each lasting fault ends. */
  readonly #spells = new Map<Fault, number>()

  constructor(random: Random, weather: Weather) {
    this.random = random
    this.weather = weather
  }

  get isCalm(): boolean {
    return this.#isCalm
  }

  /** No fault strikes after this. */
  calm(): void {
    this.#isCalm = true
    this.#spells.clear()
    this.say('faults stop')
  }

  /** Rolls the dice for a fault, which the caller must then cause. */
  strikes(fault: Fault, probability: number): boolean {
    const { faults, intensity } = this.weather
    if (this.#isCalm || !faults.has(fault) || !this.random.chance(probability * intensity)) return false
    this.count(fault)
    return true
  }

  begin(fault: Fault, ms: number): void {
    this.say(`${fault} for ${Math.round(ms)} ms`)
    this.#spells.set(fault, this.timeline.now + ms)
  }

  /** Whether a lasting fault is on. It counts only here, where something runs into it. */
  suffers(fault: Fault): boolean {
    if (this.timeline.now >= (this.#spells.get(fault) ?? 0)) return false
    this.count(fault)
    return true
  }

  count(what: Fault | Situation): void {
    this.say(`! ${what}`)
    if (this.isUnfinished()) this.tally.set(what, (this.tally.get(what) ?? 0) + 1)
  }

  /** How long the next message takes. */
  latency(): number {
    if (this.strikes('late message', 0.004)) return this.random.spread(50, 8000)
    return this.weather.latencyMs * this.random.spread(0.3, 3)
  }

  say(line: string): void {
    this.trace?.(`${this.timeline.now.toFixed(2).padStart(10)} ${line}`)
  }

  /** Ends the run. An edge cannot just throw, since the engine would catch that and try again. */
  fail(failure: unknown): void {
    this.#failure ??= typeof failure === 'string' ? new Error(failure) : failure
  }

  halt(code: string | undefined, message: string): void {
    const isRight = this.mayHalt && HALTS_AFTER_FAILOVER.includes(code!)
    if (isRight) this.tally.set('halt after a failover', 1)
    this.fail(isRight ? new RightHalt(message) : `P8: ${message}`)
  }

  spawn(work: Promise<unknown>): void {
    work.catch((error) => this.fail(error))
  }

  /** Runs for `ms`, or until the condition holds, and returns whether it does. Throws the first failure. */
  async run(ms: number, condition: () => boolean = () => false): Promise<boolean> {
    const holds = await this.timeline.runUntil(() => {
      if (this.timeline.events > MAX_EVENTS) this.fail('liveness: events never cease')
      return this.#failure !== undefined || condition()
    }, ms)
    if (this.#failure !== undefined) throw this.#failure
    return holds
  }
}
