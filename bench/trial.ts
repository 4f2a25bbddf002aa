import { deepStrictEqual } from 'node:assert'
import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { basename, join } from 'node:path'
import { Daemon } from '../test/support/daemon.ts'
import { eventually } from '../test/support/eventually.ts'
import { query } from '../test/support/query.ts'
import type { Job, Place } from './job.ts'
import { TOTALS } from './jobs/totals.ts'
import { Observer } from './observer.ts'
import type { Options } from './options.ts'
import type { Recount } from './order-writer.ts'
import { PARTITIONS, type Servers } from './servers.ts'

const LONGEST_WAIT_MS = 15 * 60_000

/** One side's run: a fresh database, a folder for state, the workers, and an observer of their results. */
export class Trial implements AsyncDisposable {
  readonly servers: Servers
  readonly options: Options
  readonly job: Job
  readonly url: string
  /** For the job's Kafka output. */
  readonly topic: string
  readonly dir: string
  readonly observer: Observer
  readonly #workers: Daemon[] = []
  readonly #failed = new AbortController()

  static async start(
    servers: Servers,
    options: Options,
    { job = TOTALS, partitions = PARTITIONS, pollMs = 20 } = {},
  ): Promise<Trial> {
    const url = await servers.postgres.createDatabase()
    const dir = await mkdtemp(join(tmpdir(), 'millrace-bench-'))
    const place = { brokers: servers.kafka.brokers, url, topic: `${basename(dir)}-output` }
    const watch = await job.result.open(place, partitions)
    await query(url, 'checkpoint')
    return new Trial(servers, options, job, place, dir, new Observer(watch, partitions, pollMs))
  }

  private constructor(
    servers: Servers,
    options: Options,
    job: Job,
    place: Place,
    dir: string,
    observer: Observer,
  ) {
    this.servers = servers
    this.options = options
    this.job = job
    this.url = place.url
    this.topic = place.topic
    this.dir = dir
    this.observer = observer
  }

  /** Starts a worker. If it exits with an error, every wait of this trial fails with its log. */
  spawn(command: string, args: string[], env: NodeJS.ProcessEnv = {}): Daemon {
    const logFile = join(this.dir, `worker-${this.#workers.length}.log`)
    const worker = new Daemon(command, args, {
      logFile,
      scratchDir: this.dir,
      env: { ...process.env, ...env },
    })
    this.#workers.push(worker)
    void worker.exited.then((end) => {
      if (this.options.showLogs) console.error(worker.log())
      // A JVM that has shut down in good order on SIGTERM exits with 143.
      if (end === 0 || end === 143 || end === 'SIGKILL') return
      this.#failed.abort(new Error(`A worker ended with ${end}:\n${worker.log().slice(-4000)}`))
    })
    return worker
  }

  until(condition: () => boolean | Promise<boolean>, intervalMs = 25): Promise<unknown> {
    return eventually(condition, { timeoutMs: LONGEST_WAIT_MS, intervalMs, signal: this.#failed.signal })
  }

  /** Waits until everything before `ends` is visible in Postgres. */
  reach(ends: number[]): Promise<unknown> {
    return this.until(() => this.observer.hasReached(ends))
  }

  /** What the job's table or topic holds now. */
  digest(): Promise<Recount> {
    this.#failed.signal.throwIfAborted()
    return this.job.result.digest({ brokers: this.servers.kafka.brokers, url: this.url, topic: this.topic })
  }

  /** Throws unless the result equals the recount. */
  async verify(expected: Recount): Promise<void> {
    deepStrictEqual(await this.digest(), expected)
  }

  /** A worker that is killed stays in its group for a while, and would hold up the next trial on these servers. */
  async stopWorkers(): Promise<void> {
    await Promise.all(this.#workers.map((worker) => worker.stop()))
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.observer[Symbol.asyncDispose]()
    await Promise.all(this.#workers.map((worker) => worker.kill()))
    await query(
      this.servers.postgres.url,
      `drop database ${new URL(this.url).pathname.slice(1)} with (force)`,
    )
    await rm(this.dir, { recursive: true, force: true })
  }
}
