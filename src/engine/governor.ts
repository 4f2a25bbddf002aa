import { Halt, MillraceError, Unreachable } from '../error.ts'
import type { Pools } from '../operators/async/pools.ts'
import type { TaskId } from '../plan/task-id.ts'
import {
  type Bottleneck,
  type Cause,
  type Condition,
  conditionOf,
  type Signs,
} from '../pressure/condition.ts'
import type { Retries } from '../pressure/retries.ts'
import type { PressureSettings } from '../pressure/settings.ts'
import type { Throttle } from '../pressure/throttle.ts'
import { Chores } from './chores.ts'
import type { Edges } from './edges.ts'
import type { Loop } from './loop.ts'
import { Crowded } from './ports/ledger.ts'
import type { Roster } from './roster.ts'
import type { Task } from './task.ts'
import type { Tenure } from './tenure.ts'

const LOOK_MS = 250
/** How soon a worker learns of `millrace pause` and `millrace resume`. */
const HOLDS_MS = 1000

/** What the governor gets from its worker. */
export interface GovernorHost extends Edges {
  settings: PressureSettings
  loop: Loop
  roster: Roster
  throttle: Throttle
  retries: Retries
  pools: Pools
  trouble: (error: unknown) => void
}

/** Gathers the signs of pressure into the worker's one state, and probes a sink that is down. */
export class Governor {
  condition: Condition = { state: 'healthy', cause: 'the worker has started', bottleneck: 'source' }
  readonly #host: GovernorHost
  readonly #chores: Chores
  #heldUp = new Set<TaskId>()
  /** Whether every task has been stuck on the sink, so that intake has to ramp up again. */
  #wasStalled = false

  constructor(host: GovernorHost) {
    this.#host = host
    this.#chores = new Chores(host.clock, (error) => {
      host.trouble(error)
      this.failed(error)
    })
  }

  start(): void {
    const { retries, clock } = this.#host
    const probePauseMs = (): number =>
      retries.isSinkDown ? retries.backoffMs(retries.failures, clock.random()) : LOOK_MS
    this.#chores.every(LOOK_MS, () => this.#look())
    this.#chores.every(HOLDS_MS, () => this.#readHolds())
    this.#chores.repeat(probePauseMs, () => this.#probe())
  }

  stop(): void {
    this.#chores.stop()
  }

  /** Whether a slow sink, or a service that is down, keeps this task behind, so that its input belongs in the spool. */
  isHeldUp(task: TaskId): boolean {
    return this.#heldUp.has(task)
  }

  /** Hears of each failure of a call to the ledger. */
  failed(error: unknown): void {
    const { retries, throttle, clock } = this.#host
    if (error instanceof Crowded) throttle.throttled(clock.now())
    const wasDown = retries.isSinkDown
    if (error instanceof Unreachable) retries.unreachable(error)
    if (retries.isSinkDown !== wasDown || (error instanceof Halt && this.condition.state !== 'halted'))
      this.#look()
  }

  /** Hears of each write that the ledger has taken. */
  wrote(): void {
    const { retries, throttle, roster, clock } = this.#host
    const wasDown = retries.isSinkDown
    retries.reached()
    if (!wasDown) return
    throttle.recovered(clock.now())
    roster.wake()
    this.#look()
  }

  async #probe(): Promise<void> {
    const { retries, ledger } = this.#host
    if (!retries.isSinkDown) return
    try {
      await ledger.probe()
    } catch (error) {
      // Any other trouble is for the tasks to meet and to name, each for itself.
      if (error instanceof Unreachable) throw error
    }
    this.wrote()
  }

  async #readHolds(): Promise<void> {
    const { retries, ledger, roster } = this.#host
    if (retries.isSinkDown) return
    roster.hold(await ledger.holds())
    // A read says nothing of writes, so it ends a run of failures only where no task has had any.
    if (roster.tenures.values().every(({ failures }) => failures === 0)) this.wrote()
  }

  #look(): void {
    const { throttle, retries, pools, loop, clock, logger } = this.#host
    const now = clock.now()
    const reading = throttle.look(now)
    const { strain } = throttle
    retries.isStrained = strain !== undefined
    const overdue = loop.tasks.filter((task) => task.press(now, strain !== undefined))
    const isLate = (task: Task): boolean => task.isBehind && !hasRate(task)
    const heldUp = strain === 'latency' ? loop.tasks.filter((task) => isLate(task) || task.isShutOut) : []
    this.#heldUp = new Set(heldUp.map(({ id }) => id))
    const { signs } = pools
    const full = loop.tasks.filter(({ isFull }) => isFull)
    if (signs.servicePause) for (const { id } of full) this.#heldUp.add(id)
    const waits = this.#waits(now)

    const from = this.condition.state
    this.condition = conditionOf({
      ...waits,
      ...signs,
      isWaitingForCalls: full.length > 0,
      isSinkDown: retries.isSinkDown,
      isRamping: throttle.isRamping(now),
      strain,
      overdue: overdue[0] && {
        partition: overdue[0].partitionName,
        isRateLimited: hasRate(overdue[0]),
      },
      isBehind: loop.tasks.some(isLate),
      isWaitingForSink: reading.pendingShare >= 0.5,
    })
    const { state, cause, bottleneck } = this.condition
    this.#host.meter?.looked(this.condition, now)
    if (state === from) return
    const sink = {
      utilisation: Number(reading.utilisation.toFixed(2)),
      p95ExcessMs: Math.round(reading.excessMs),
      pending: Number(reading.pendingShare.toFixed(2)),
      failures: retries.failures,
      batchRecords: throttle.batchRecords(now),
    }
    const calls = pools.figures.map((step) => ({
      ...step,
      longestLanes: step.longestLanes.map(({ length }) => length),
    }))
    // The trouble behind a pause or a halt has its own warning or error.
    const level = state === 'slowed' ? 'warn' : 'info'
    logger[level](
      { from, state, bottleneck, ...sink, ...(calls.length > 0 && { calls }) },
      `the worker is ${state}, as ${cause}`,
    )
  }

  /** What tasks are waiting for. */
  #waits(now: number): Pick<Signs, 'halt' | 'stuck' | 'paused'> {
    const { roster, loop, settings, throttle } = this.#host
    // Trouble ends with the next commit, which a task with no input never makes.
    for (const task of loop.tasks) if (task.isAtRest) roster.tenures.get(task.id)?.confirmed()
    const tenures = [...roster.tenures.values()]
    const halted = tenures.find(({ trouble }) => trouble instanceof Halt)
    const stuck = tenures.filter(
      ({ trouble, failures, isPaused }) =>
        trouble !== undefined &&
        !(trouble instanceof Unreachable) &&
        failures >= settings.sinkFailures &&
        !isPaused,
    )
    if (this.#wasStalled && stuck.length < tenures.length) throttle.recovered(now)
    this.#wasStalled = stuck.length > 0 && stuck.length === tenures.length
    return {
      halt: halted && causeOf(halted, 'has stopped on'),
      stuck: stuck[0] && causeOf(stuck[0], 'keeps failing with'),
      paused: tenures.find(({ isPaused }) => isPaused)?.partitionName,
    }
  }
}

function hasRate({ heads }: Task): boolean {
  return heads.some(({ of }) => of.source?.rate !== undefined)
}

function causeOf({ trouble, partitionName }: Tenure, verb: string): Cause {
  const code = trouble instanceof MillraceError ? trouble.code : 'an unexpected error'
  return {
    cause: `${partitionName} ${verb} ${code}`,
    bottleneck: bottleneckOf(code, trouble instanceof Halt),
  }
}

/** The other halts come from the log, and the other trouble from the ledger. */
function bottleneckOf(code: string, isHalt: boolean): Bottleneck {
  if (/^(STATE_|CALLBACK_|PLAN_|DEAD_LETTER_)/.test(code)) return 'processing'
  return isHalt && !/^(CHANGELOG_|TASK_)/.test(code) ? 'source' : 'sink'
}
