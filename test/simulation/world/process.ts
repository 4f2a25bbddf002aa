import type { Clock } from '../../../src/engine/ports/clock.ts'
import type { Logger } from '../../../src/engine/ports/logger.ts'
import type { Fault } from './faults.ts'
import type { World } from './world.ts'

const EPOCH = Date.UTC(2030, 0)

/**
 * The process of one worker. Everything that would wake its code goes through here, so a frozen one is held
 * back and a dead one never runs again. Code that was running when it died finds every edge inert.
 */
export class Process {
  readonly name: string
  readonly clock: Clock
  readonly logger: Logger
  state: 'running' | 'frozen' | 'dead' = 'running'
  /** Timers that the engine has set, and that have neither fired nor been cancelled. */
  readonly timers = new Set<unknown>()
  /** Time for which it could not run, through no fault of the engine. */
  stalledMs = 0
  /** A vanished machine closes no connections. `cause` is missing for an exit. */
  readonly onDeath = new Set<(death: { vanished: boolean; cause?: Fault }) => void>()
  readonly onFreeze = new Set<(ms: number) => void>()
  readonly #world: World
  #held: (() => void)[] = []

  constructor(world: World, name: string) {
    this.#world = world
    this.name = name
    this.clock = {
      now: () => EPOCH + this.#work(),
      after: (ms, action) => this.#timer(ms, action),
      yield: () => this.turn(0),
      random: () => world.random.next(),
    }
    const log = (fields: { stack?: string }, message: string): void => {
      if (this.state === 'dead') return
      world.say(`${name}: ${message} ${JSON.stringify(fields)}`)
      if (fields.stack) world.fail(`${name} met an error that no edge threw: ${fields.stack}`)
    }
    const error = ({ code }: { code?: string }, message: string): void => {
      if (this.state !== 'dead') world.halt(code, `${name} ${message}`)
    }
    this.logger = { debug: log, info: log, warn: log, error }
  }

  after(ms: number, action: () => void): void {
    this.#world.timeline.after(ms, () => {
      if (this.state === 'running') action()
      else if (this.state === 'frozen') this.#held.push(action)
    })
  }

  turn(ms: number): Promise<void> {
    return new Promise((resolve) => this.after(ms, resolve))
  }

  /** Every call to an edge starts here. Resolves when the request has arrived. */
  call(): Promise<void> {
    this.mayCrash('crash at a call', 0.002)
    this.mayFreeze('freeze at a call', 0.002)
    return this.turn(this.#world.latency())
  }

  mayCrash(fault: Fault, probability: number): void {
    if (this.state === 'running' && this.#world.strikes(fault, probability)) this.crash(fault)
  }

  mayFreeze(fault: Fault, probability: number): void {
    if (this.state === 'running' && this.#world.strikes(fault, probability)) this.freeze()
  }

  crash(cause: Fault): void {
    this.#die({ vanished: this.#world.strikes('machine vanishes', 0.3), cause })
  }

  exit(): void {
    this.#die({ vanished: false })
  }

  freeze(ms = this.#world.random.spread(200, 20_000)): void {
    const world = this.#world
    world.say(`${this.name} freezes for ${Math.round(ms)} ms`)
    this.state = 'frozen'
    this.stalledMs += ms
    world.timeline.after(ms, () => {
      if (this.state === 'dead') return
      world.say(`${this.name} wakes`)
      this.state = 'running'
      for (const action of this.#held.splice(0)) this.after(world.random.next(), action)
    })
    for (const listener of this.onFreeze) listener(ms)
  }

  #die(death: { vanished: boolean; cause?: Fault }): void {
    if (this.state === 'dead') return
    this.#world.say(`${this.name} ends`)
    this.state = 'dead'
    this.#held = []
    for (const listener of this.onDeath) listener(death)
  }

  #work(): number {
    const { timeline, weather } = this.#world
    timeline.now += weather.workMs
    return timeline.now
  }

  #timer(ms: number, action: () => void): () => void {
    const timer = {}
    this.timers.add(timer)
    this.after(ms, () => this.timers.delete(timer) && action())
    return () => this.timers.delete(timer)
  }
}
