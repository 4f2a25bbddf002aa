import type { FeedStep } from '../../dsl/feeds/feed.ts'
import { type MillraceError, Trouble } from '../../error.ts'
import type { Forward } from '../../operators/context.ts'
import type { Retries } from '../../pressure/retries.ts'
import type { Edges } from '../edges.ts'
import type { Clock } from '../ports/clock.ts'
import type { FeedHost, Unit } from '../ports/feed.ts'
import type { FeedCounts, TaskRow } from '../ports/ledger.ts'
import type { Logger } from '../ports/logger.ts'
import type { Publisher } from '../ports/output.ts'
import type { EngineSettings } from '../settings.ts'
import type { TaskParts } from '../task-context.ts'
import { TopicLag } from './lag.ts'
import { FeedUnits } from './units.ts'

/** How often a feed under pressure looks again. */
const LOOK_MS = 50
/** A source belongs to someone else, so it is spared more than Postgres is. */
const FIRST_BACKOFF_MS = 500
const LAST_BACKOFF_MS = 60_000
const TRIAL_FAILURES = 3
/** How long a batch gathers items that keep coming. Longer saves no more time, and takes memory. */
const GATHER_MS = 100

/** What a feed gets from its worker. */
export interface FeedWorker extends Pick<Edges, 'log' | 'ledger' | 'logger' | 'runFeed'> {
  settings: Pick<EngineSettings, 'failFast'>
  retries: Retries
}

/** What it gets from its task. */
export interface FeedTask extends TaskParts {
  forward: Forward
  publisher: Publisher
  /** For trouble that passes by itself. */
  trouble(error: unknown): void
  stop(cause: unknown): void
}

/** The engine's side of a feed, for one run of its task. The feed's own loop runs beside the task, and hands it units. */
export class FeedRun implements FeedHost {
  readonly clock: Clock
  readonly closed: AbortSignal
  readonly logger: Logger
  readonly isTrial: boolean
  /** Whether a commit of this run says that the feed has caught up. */
  isLevel = false
  isStopping = false
  readonly #name: string
  readonly #task: FeedTask
  readonly #retries: Retries
  readonly #units: FeedUnits
  readonly #lag: TopicLag
  readonly #queue: (() => void)[] = []
  /** Each checks what it waits for, and removes itself. */
  readonly #waits = new Set<() => void>()
  #levels: number
  #sealed: { changes: number; items: number }
  #confirmed: { changes: number; items: number }
  #publishedItems: number
  /** Whether the feed has taken items since it last rested or waited for a commit. */
  #isFlowing = false
  #sealedAt = Number.NEGATIVE_INFINITY

  constructor(step: FeedStep, row: TaskRow, task: FeedTask, worker: FeedWorker) {
    const { items = 0, levels = 0 } = row.schedule?.feed ?? {}
    this.clock = task.clock
    this.closed = task.closed
    this.logger = about(step.name, worker.logger)
    this.isTrial = worker.settings.failFast
    this.#name = step.name
    this.#task = task
    this.#retries = worker.retries
    this.#units = new FeedUnits(task.stage.name, items, { ...task, store: task.stores.get(step.name)! })
    this.#lag = new TopicLag(step.next[0].topic, task.stage, step.maxLag, items, {
      ...worker,
      clock: task.clock,
    })
    this.#levels = levels
    this.#sealed = this.#confirmed = { changes: levels, items }
    this.#publishedItems = items
    this.closed.addEventListener('abort', () => this.changed())
    worker.runFeed!(step.feed, this).catch((error) => task.stop(error))
  }

  /** It rises with every item, through restarts, as offsets do. */
  get progress(): number {
    return this.#units.items
  }

  get hasMoved(): boolean {
    return this.#changes !== this.#sealed.changes
  }

  /** Whether its batch should wait for more. A commit for every few rows costs more than reading them. */
  get isBehind(): boolean {
    return this.#isFlowing && this.clock.now() - this.#sealedAt < GATHER_MS
  }

  /** Runs the next unit, and returns whether there was one. One that throws stays the next. */
  advance(): boolean {
    this.#queue[0]?.()
    return this.#queue.shift() !== undefined
  }

  seal(): FeedCounts {
    this.#sealedAt = this.clock.now()
    this.#sealed = { changes: this.#changes, items: this.progress }
    return { items: this.progress, levels: this.#levels }
  }

  confirm(): void {
    this.#confirmed = this.#sealed
    this.changed()
  }

  /** Something that the feed may wait for has happened. */
  changed(): void {
    if (this.#task.publisher.isDrained) this.#publishedItems = this.#confirmed.items
    for (const check of this.#waits) check()
  }

  async run<T>(work: (unit: Unit) => T): Promise<T> {
    let done: { result: T } | undefined
    this.#queue.push(() => {
      const before = this.progress
      done = { result: this.#units.run(work, this.clock.now()) }
      this.#isFlowing ||= this.progress > before
      this.changed()
    })
    this.#task.wake()
    await this.#until(() => done !== undefined)
    return done!.result
  }

  async eased(): Promise<void> {
    while (this.#isPressed || (await this.#isLagging()) || this.#isPressed) await this.sleep(LOOK_MS)
  }

  committed(): Promise<void> {
    const changes = this.#changes
    this.#endFlow()
    return this.#until(() => this.#confirmed.changes >= changes)
  }

  async published(): Promise<void> {
    await this.committed()
    await this.#until(() => this.#task.publisher.isDrained)
  }

  async sleep(ms: number): Promise<void> {
    const end = this.clock.now() + ms
    this.#endFlow()
    // A timer may fire early, and one of more than 24 days fires at once.
    while (this.clock.now() < end) {
      let isOver = false
      const cancel = this.clock.after(Math.min(end - this.clock.now(), LAST_BACKOFF_MS), () => {
        isOver = true
        this.changed()
      })
      await this.#until(() => isOver).finally(cancel)
    }
    this.closed.throwIfAborted()
  }

  async failed({ code, message }: Pick<MillraceError, 'code' | 'message'>, failures: number): Promise<void> {
    const error = new Trouble(code, `the feed ${this.#name} cannot read its source: ${message}`)
    if (!this.isTrial || failures >= TRIAL_FAILURES) this.#task.trouble(error)
    const backoffMs = Math.min(FIRST_BACKOFF_MS * 2 ** (failures - 1), LAST_BACKOFF_MS)
    await this.sleep(backoffMs * (0.5 + this.clock.random() / 2))
    await this.sleep(this.#retries.draw(this.clock.now()))
  }

  /** This is a commit even if nothing is new, so an idle feed too learns that Postgres is down or that it is fenced. */
  async caughtUp(): Promise<void> {
    await this.run(() => this.#levels++)
    await this.committed()
    this.isLevel = true
  }

  #endFlow(): void {
    if (!this.#isFlowing) return
    this.#isFlowing = false
    this.#task.wake()
  }

  get #changes(): number {
    return this.#units.count + this.#levels
  }

  get #isPressed(): boolean {
    const { failures, isStrained } = this.#retries
    return this.closed.aborted || this.isStopping || failures > 0 || isStrained || this.#task.publisher.isFull
  }

  /** Lag that cannot be measured counts as too much. */
  #isLagging(): Promise<boolean> {
    return this.#lag.isOver(this.progress, this.#publishedItems).catch((error) => {
      if (!this.closed.aborted) this.#task.trouble(error)
      return this.sleep(FIRST_BACKOFF_MS).then(() => true)
    })
  }

  #until(isMet: () => boolean): Promise<void> {
    return new Promise((resolve, reject) => {
      const check = (): void => {
        if (this.closed.aborted) reject(this.closed.reason)
        else if (isMet()) resolve()
        else return
        this.#waits.delete(check)
      }
      this.#waits.add(check)
      check()
    })
  }
}

function about(feed: string, logger: Logger): Logger {
  const at =
    (level: keyof Logger): Logger['info'] =>
    (fields, message) =>
      logger[level]({ feed, ...fields }, message)
  return { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') }
}
