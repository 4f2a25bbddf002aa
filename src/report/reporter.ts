import { Chores } from '../engine/chores.ts'
import type { Figures } from '../engine/figures/figures.ts'
import { keyText } from '../engine/figures/hot-keys.ts'
import type { Logger } from '../engine/ports/logger.ts'
import type { Spool } from '../engine/ports/spool.ts'
import { messageOf, Unreachable } from '../error.ts'
import { demandOf } from './demand.ts'
import { LagWatch, type LagWatchHost } from './lag-watch.ts'
import { Pace } from './pace.ts'
import { type Identity, LOOK_MS, RENEW_MS, type ReportStore, type WorkerReport } from './report.ts'

/** Hot keys count for half as much after about ten seconds. */
const KEPT_PER_LOOK = 0.87

export interface ReporterHost extends LagWatchHost {
  identity: Identity
  figures: () => Figures
  spool: Spool
  outbox: { readonly bytes: number }
  store: ReportStore
  logger: Logger
}

/** Keeps one worker's report current. Nothing that fails here holds the worker up. */
export class Reporter {
  readonly #host: ReporterHost
  readonly #chores: Chores
  readonly #lags: LagWatch
  readonly #pace: Pace
  #written = { text: '', at: -Infinity }
  #writing: Promise<unknown> | undefined
  #lastFailure = ''

  constructor(host: ReporterHost) {
    this.#host = host
    this.#chores = new Chores(host.clock, (error) => this.#failed(error))
    this.#lags = new LagWatch(host)
    this.#pace = new Pace(host.meter, host.clock.now())
  }

  start(): void {
    const { meter, clock, figures } = this.#host
    this.#chores.every(LOOK_MS, () => this.#lags.look(figures().tasks))
    this.#chores.every(LOOK_MS, () => {
      this.#pace.look(clock.now())
      meter.hotKeys.fade(KEPT_PER_LOOK)
    })
    this.#chores.every(LOOK_MS, () => this.#write())
  }

  /** Takes the report away. */
  async stop(): Promise<void> {
    this.#chores.stop()
    if (this.#writing === undefined) return
    await this.#writing.catch(() => {})
    await this.#host.store.remove(this.#host.identity.id).catch((error) => this.#failed(error))
  }

  report({ condition, isReady, tasks, calls }: Figures = this.#host.figures()): WorkerReport {
    const { identity, spool, outbox, meter, clock } = this.#host
    const { bytes, limit, partitions } = spool.usage()
    const now = clock.now()
    const spooledAt = partitions.reduce((at, { oldest }) => Math.min(at, oldest?.spooledAt ?? now), now)
    const { latest } = this.#pace
    return {
      ...identity,
      condition,
      isReady,
      tasks: tasks.map((task) => {
        const { inputs, inFlight: _, ...rest } = task
        return { ...rest, inputs: inputs.map((input) => this.#lags.reportOf(task, input)) }
      }),
      ...latest,
      demand: demandOf(condition, latest.busy, tasks.length),
      spool: { bytes, limit, oldestAgeMs: Math.round(now - spooledAt) },
      outboxBytes: outbox.bytes,
      calls: calls.map(({ name, inFlight, waiting, oldestAgeMs, longestLanes }) => ({
        name,
        inFlight,
        waiting,
        oldestAgeMs,
        longestLanes: longestLanes.map(({ key, length }) => ({ key: keyText(key), length })),
      })),
      hotKeys: meter.hotKeys.hottest(),
    }
  }

  async #write(): Promise<void> {
    const { store, clock } = this.#host
    const figures = this.#host.figures()
    if (!figures.isDeployed) return
    const report = this.report(figures)
    const text = JSON.stringify(report)
    const at = clock.now()
    if (text === this.#written.text && at - this.#written.at < RENEW_MS) return
    this.#writing = store.write(report)
    await this.#writing
    this.#written = { text, at }
  }

  /** The worker itself names a server that is away. */
  #failed(error: unknown): void {
    const message = messageOf(error)
    if (error instanceof Unreachable || message === this.#lastFailure) return
    this.#lastFailure = message
    this.#host.logger.warn({}, `this worker's report for status and the dashboard is not current: ${message}`)
  }
}
