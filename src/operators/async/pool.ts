import type { MapAsyncStep } from '../../dsl/map-async.ts'
import type { Clock } from '../../engine/ports/clock.ts'
import { type Halt, MillraceError, Trouble } from '../../error.ts'
import { RateLimit } from '../../pressure/rate-limit.ts'
import type { Retries } from '../../pressure/retries.ts'
import { Wakeup } from '../wakeup.ts'
import { Breaker } from './breaker.ts'
import type { Call } from './call.ts'
import { stepNameOf } from './call-input.ts'
import type { Caller } from './caller.ts'
import { CallTimeout, causeOf, failureOf } from './failure.ts'
import { type CallCounts, type CallFigures, laneFigures } from './figures.ts'
import { Flight, type Landing } from './flight.ts'
import { Impasse } from './impasse.ts'
import type { Lanes } from './lanes.ts'
import { Suspicion } from './suspicion.ts'

/** What the unfinished records of one step may take of a worker's memory. */
const MAX_PENDING_BYTES = 32 * 1024 * 1024
/** After so many failed attempts in a row the step counts as paused, even if it has few calls to make. */
const FAILING_AT = 5

/** What a pool gets from its worker. */
export interface PoolHost {
  clock: Clock
  retries: Retries
  /** For the log. */
  trouble: (error: unknown) => void
}

/** Makes the calls of one step for all of a worker's tasks. It outlasts them, so its limits hold while they reopen. */
export class Pool {
  readonly #step: MapAsyncStep
  readonly #host: PoolHost
  readonly #partitions: number
  readonly #breaker: Breaker
  readonly #suspicion: Suspicion
  readonly #impasse = new Impasse()
  readonly #rate: RateLimit | undefined
  readonly #wakeup: Wakeup
  readonly #callers = new Set<Caller>()
  /** In the order of their deadlines. */
  readonly #flights = new Set<Flight>()
  /** By partition. */
  readonly #inFlight: number[]
  /** Flights that have outlived their task, by partition and lane. */
  readonly #strays = new Map<string, Flight>()
  readonly #counts: CallCounts = { attempts: 0, retries: 0, failures: 0, timeouts: 0 }
  #pending = 0
  #pendingBytes = 0
  #isStirred = false

  constructor(step: MapAsyncStep, partitions: number, host: PoolHost) {
    this.#step = step
    this.#host = host
    this.#partitions = partitions
    this.#breaker = new Breaker(step.concurrency)
    this.#suspicion = new Suspicion(step.attempts)
    this.#rate = step.rate === undefined ? undefined : new RateLimit()
    this.#wakeup = new Wakeup(host.clock, () => this.#dispatch())
    this.#inFlight = new Array(partitions).fill(0)
  }

  get figures(): CallFigures {
    const lanes = Array.from(this.#callers, (caller) => caller.lanes)
    const strays = [...this.#flights].filter(({ caller }) => caller.isClosed).length
    return {
      name: this.#step.name,
      inFlight: this.#flights.size,
      waiting: this.#pending - this.#flights.size + strays,
      limit: this.#limit,
      isDown: this.#breaker.isDown,
      ...this.#counts,
      ...laneFigures(lanes, this.#host.clock.now()),
    }
  }

  /** Why the step stands still, if it does. */
  get pause(): string | undefined {
    const { isDown, failuresInRow } = this.#breaker
    const isFailing = this.#pending > 0 && (isDown || failuresInRow >= FAILING_AT)
    return isFailing ? `the calls of ${stepNameOf(this.#step)} keep failing` : undefined
  }

  /** Why it goes slower than its options allow, if it does. */
  get strain(): string | undefined {
    const step = stepNameOf(this.#step)
    const hot = this.#callers.values().find(({ lanes }) => lanes.fullLanes > 0)
    if (hot) return `one key has filled its lane in partition ${hot.lanes.partition} of ${step}`
    const { limit } = this.#breaker
    const isCut = this.#pending > limit && limit <= this.#step.concurrency / 2
    return isCut ? `the service of ${step} is overloaded` : undefined
  }

  /** Set while only a further record could settle its failing calls. */
  get undecided(): Halt | undefined {
    return this.#pending > 0 ? this.#impasse.haltFor(stepNameOf(this.#step)) : undefined
  }

  inFlight(partition: number): number {
    return this.#inFlight[partition]!
  }

  /** A task may use what the others leave, and always its own part. So together they stay below twice the limits. */
  isFull({ size, bytes, fullLanes }: Lanes): boolean {
    const { maxPending } = this.#step
    const tasks = this.#callers.size
    return (
      fullLanes > 0 ||
      (this.#pending >= maxPending && size * tasks >= maxPending) ||
      (this.#pendingBytes >= MAX_PENDING_BYTES && bytes * tasks >= MAX_PENDING_BYTES)
    )
  }

  join(caller: Caller): void {
    this.#callers.add(caller)
    this.#shareRate()
    this.grow(caller.lanes.size, caller.lanes.bytes)
  }

  leave(caller: Caller): void {
    caller.close()
    this.#callers.delete(caller)
    this.#shareRate()
    this.grow(-caller.lanes.size, -caller.lanes.bytes)
    const reason = new MillraceError(
      'TASK_CLOSED',
      'the task has closed, and its next run makes the call again',
    )
    for (const flight of this.#flights) {
      if (flight.caller !== caller) continue
      if (flight.call.lane !== null) this.#strays.set(laneOf(caller, flight.call), flight)
      flight.abort(reason)
    }
  }

  /** Hears that a task's lanes have changed. */
  grow(calls: number, bytes: number): void {
    this.#pending += calls
    this.#pendingBytes += bytes
    this.stir()
  }

  /** Starts what can start, once the running code is done. So no callback runs in the middle of a unit. */
  stir(): void {
    if (this.#isStirred) return
    this.#isStirred = true
    queueMicrotask(() => {
      this.#isStirred = false
      this.#dispatch()
    })
  }

  get #limit(): number {
    const { limit } = this.#breaker
    return this.#host.retries.isStrained ? Math.ceil(limit / 2) : limit
  }

  #shareRate(): void {
    if (this.#callers.size === 0) return
    this.#rate?.set(this.#host.clock.now(), (this.#step.rate! * this.#callers.size) / this.#partitions)
  }

  #dispatch(): void {
    this.#wakeup.set(this.#callers.size === 0 ? Infinity : this.#catchUp())
  }

  /** Does all that is due, and gives the time at which more will be. */
  #catchUp(): number {
    const now = this.#host.clock.now()
    for (const flight of this.#flights) {
      if (flight.deadline > now) break
      this.#timeOut(flight)
    }
    let waitMs = 0
    while (waitMs === 0) waitMs = this.#startNext(now)
    const deadline = this.#flights.values().next().value?.deadline ?? Infinity
    return Math.min(deadline, now + Math.ceil(waitMs))
  }

  /** Gives 0 if it has taken a call, and else how long it is until time alone may let one go. */
  #startNext(now: number): number {
    const { retries } = this.#host
    if (this.#flights.size >= this.#limit) return Infinity
    const budgetMs = retries.msUntilSpare(now)
    const caller = this.#neediest(budgetMs === 0)
    if (caller === undefined) return budgetMs > 0 && this.#neediest(true) ? budgetMs : Infinity
    const holdMs = Math.max(this.#breaker.holdsUntil - now, this.#rate?.waitMs(now) ?? 0)
    if (holdMs > 0) return holdMs
    const { lanes } = caller
    // A probe had better be a call that has not failed, since those that have may be poison.
    const isRetry = budgetMs === 0 && lanes.retries.size > 0 && !(this.#breaker.isDown && lanes.hasFresh)
    const call = isRetry ? lanes.retries.dequeue()! : lanes.takeFresh()
    const stray = this.#strays.size > 0 && call.lane !== null && this.#strays.get(laneOf(caller, call))
    if (stray) stray.release = () => lanes.open(call)
    else this.#start(caller, call, now)
    return 0
  }

  /** The task with the fewest calls in flight, so that slow calls of one partition do not keep the others out. */
  #neediest(mayRetry: boolean): Caller | undefined {
    let best: Caller | undefined
    let fewest = Infinity
    for (const caller of this.#callers) {
      const { lanes, servedAt } = caller
      const inFlight = this.inFlight(lanes.partition)
      if (inFlight > fewest || (inFlight === fewest && servedAt >= best!.servedAt)) continue
      // Results that a task cannot take yet must not pile up.
      if (lanes.finished.size >= 2 * this.#step.concurrency) continue
      if (!lanes.hasFresh && !(mayRetry && lanes.retries.size > 0)) continue
      best = caller
      fewest = inFlight
    }
    return best
  }

  #start(caller: Caller, call: Call, now: number): void {
    const flight = new Flight(caller, call, this.#suspicion.began(call), now + this.#step.timeoutMs)
    this.#flights.add(flight)
    this.#inFlight[caller.lanes.partition]!++
    this.#rate?.take(1)
    caller.servedAt = ++this.#counts.attempts
    if (call.failures > 0) {
      this.#host.retries.draw(now)
      this.#counts.retries++
    }
    void flight.run(this.#step).then((landing) => this.#land(flight, landing))
  }

  #timeOut(flight: Flight): void {
    const error = new CallTimeout(stepNameOf(this.#step), this.#step.timeoutMs)
    if (!flight.caller.isClosed) this.#counts.timeouts++
    flight.abort(error)
    this.#land(flight, { error })
  }

  #land(flight: Flight, landing: Landing): void {
    if (!this.#flights.delete(flight)) return
    const { caller, call } = flight
    this.#inFlight[caller.lanes.partition]!--
    this.stir()
    if (caller.isClosed) {
      if (call.lane !== null) this.#strays.delete(laneOf(caller, call))
      flight.release?.()
    } else if ('error' in landing) {
      this.#fail(caller, call, landing.error)
    } else {
      this.#breaker.succeeded()
      this.#impasse.clear()
      this.#suspicion.succeeded(call, flight.began)
      caller.finish(call, landing.outcome)
    }
  }

  #fail(caller: Caller, call: Call, error: unknown): void {
    const { clock, retries, trouble } = this.#host
    const now = clock.now()
    const failure = failureOf(this.#step, error, ++call.failures, now)
    this.#counts.failures++
    if (failure.blames === 'record') this.#breaker.succeeded()
    else this.#breaker.failed(failure, call.failures === 1, now, clock.random())
    if (this.#breaker.isDown) this.#suspicion.outage()
    if (failure.blames === 'record' || this.#suspicion.failed(call, failure.blames === 'unknown')) {
      this.#impasse.clear()
      caller.finish(call, causeOf(error, call.failures))
      return
    }
    this.#impasse.failed(call, failure, now)
    const message = `a call of ${stepNameOf(this.#step)} has failed with ${failure.label}, and will be made again`
    trouble(new Trouble('CALL_FAILED', message))
    const backoffMs = retries.backoffMs(call.failures, clock.random())
    caller.retry(call, Math.max(backoffMs, failure.waitMs ?? 0), () => this.stir())
  }
}

function laneOf({ lanes }: Caller, { lane }: Call): string {
  return `${lanes.partition} ${lane}`
}
