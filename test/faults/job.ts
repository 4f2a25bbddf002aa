import assert from 'node:assert/strict'
import { setTimeout as sleep } from 'node:timers/promises'
import pg from 'pg'
import { eventually } from '../support/eventually.ts'
import { FOLD_TOPOLOGY, millrace, type Outcome, type Variables, WorkerProcess } from '../support/millrace.ts'
import { uniqueName } from '../support/unique-name.ts'
import { differences } from './recount.ts'
import { Traffic } from './traffic.ts'

/** Records that `keepBusy` keeps waiting, over all partitions. One worker needs about a second for them. */
const BACKLOG = 1500
const FEW_PARTITIONS = 16
const TOP_UP_MS = 100
const WRITING = `select from pg_locks join pg_database on pg_database.oid = database
  where datname = current_database() and relation = 'seen'::regclass and mode = 'RowExclusiveLock'`

export interface JobOptions {
  brokers: string[]
  topic: string
  partitions: number
  keysPerPartition: number
  /** Where the test looks. Workers go there too, unless `env` has another `DATABASE_URL`. */
  databaseUrl: string
  env?: Variables
}

/** The fold topology on one topic and one database: its input, its workers and the check of its results. */
export class Job {
  readonly application = uniqueName()
  readonly brokers: string[]
  readonly topic: string
  readonly traffic: Traffic
  readonly env: Variables
  readonly workers: WorkerProcess[] = []
  #databaseUrl!: string
  #pool: pg.Pool | undefined
  readonly #strikes: { at: Date; sent: number }[] = []
  #feeding: { stop: AbortController; done: Promise<void> } | undefined

  constructor({ brokers, topic, partitions, keysPerPartition, databaseUrl, env }: JobOptions) {
    this.brokers = brokers
    this.topic = topic
    this.traffic = new Traffic(brokers, topic, partitions, keysPerPartition)
    this.databaseUrl = databaseUrl
    this.env = {
      APPLICATION: this.application,
      TOPIC: topic,
      KAFKA_BROKERS: brokers.join(),
      DATABASE_URL: databaseUrl,
      MILLRACE_SESSION_TIMEOUT: '3s',
      SLEEPS: 'true',
      ...env,
    }
  }

  get databaseUrl(): string {
    return this.#databaseUrl
  }

  set databaseUrl(url: string) {
    void this.#pool?.end()
    this.#databaseUrl = url
    this.#pool = new pg.Pool({ connectionString: url, max: 2 }).on('error', () => {})
    this.#pool.on('connect', (client) => client.on('error', () => {}))
  }

  async query<Row extends pg.QueryResultRow>(sql: string, values?: unknown[]): Promise<Row[]> {
    return (await this.#pool!.query<Row>(sql, values)).rows
  }

  start(env: Variables = {}, args: string[] = []): WorkerProcess {
    const worker = new WorkerProcess([FOLD_TOPOLOGY, ...args], { env: { ...this.env, ...env } })
    this.workers.push(worker)
    return worker
  }

  /** Starts a worker on the state folder of one that has ended. */
  restart(ended: WorkerProcess, env: Variables = {}): WorkerProcess {
    return this.start({ MILLRACE_STATE_DIR: ended.stateDir, ...env })
  }

  /** Runs `millrace <command> <module> <flags>` to its end. */
  command([command, ...flags]: string[], env: Variables = {}): Promise<Outcome> {
    return millrace([command!, FOLD_TOPOLOGY, ...flags], { env: { ...this.env, ...env } })
  }

  /** The offset in Postgres of each partition. */
  async offsets(): Promise<number[]> {
    const sql = `select (positions->$1->>'offset')::integer as at from millrace.tasks
      where positions ? $1 order by partition`
    return (await this.query<{ at: number }>(sql, [this.topic])).map(({ at }) => at)
  }

  /** Keeps a backlog in every partition until `quiet`. */
  keepBusy(): this {
    const stop = new AbortController()
    const feed = async (): Promise<void> => {
      let offsets: number[] = []
      while (!stop.signal.aborted) {
        offsets = await this.offsets().catch(() => offsets)
        await this.traffic.send((p) => Math.max(0, (offsets[p] ?? 0) + this.#backlog - this.traffic.ends[p]!))
        await sleep(TOP_UP_MS)
      }
    }
    this.#feeding = { stop, done: feed() }
    return this
  }

  async quiet(): Promise<void> {
    this.#feeding?.stop.abort()
    await this.#feeding?.done
  }

  /** Waits until each partition, or each of those given, has committed again. */
  async progress(partitions = [...this.traffic.ends.keys()]): Promise<void> {
    const before = await eventually(() => this.offsets())
    await eventually(async () => {
      const now = await this.offsets()
      assert.deepEqual(
        partitions.filter((p) => !(now[p]! > (before[p] ?? 0))),
        [],
        'some partitions do not move',
      )
    })
  }

  /** Causes a fault in mid-run. `finish` checks that records sent before it were written only after it. */
  async strike<T>(fault: () => T | Promise<T>): Promise<T> {
    await this.progress()
    // A commit in flight may have written the whole backlog already.
    await eventually(async () => (await this.query(WRITING)).length === 0 && (await this.#hasBacklog()))
    this.#strikes.push({ at: new Date(), sent: this.traffic.confirmed })
    return fault()
  }

  /** Creates a role that may use every table that there is now, and gives its name and its URL. */
  async createRole(): Promise<{ role: string; url: string }> {
    const url = new URL(this.databaseUrl)
    const role = uniqueName()
    url.username = role
    await this.query(`create role ${role} login;
      grant usage on schema millrace to ${role};
      grant all on all tables in schema millrace, public to ${role}`)
    return { role, url: url.href }
  }

  async caughtUp(timeoutMs?: number): Promise<void> {
    await eventually(async () => assert.deepEqual(await this.offsets(), this.traffic.ends), { timeoutMs })
  }

  /** Stops the input, waits for the workers, and checks that the results equal a recount. */
  async finish(): Promise<void> {
    await this.quiet()
    await this.caughtUp()
    assert.notEqual(this.traffic.confirmed, 0)
    assert.deepEqual((await this.differences()).slice(0, 10), [])
    assert.deepEqual(await this.query('select code, reason from millrace.dead_letters'), [])
    for (const { at, sent } of this.#strikes) {
      const later = await this.query('select from seen where n < $1 and written_at > $2 limit 1', [sent, at])
      assert.equal(later.length, 1, 'no work was unfinished when the fault struck')
    }
  }

  differences(): Promise<string[]> {
    return differences(this.databaseUrl, this.traffic.keys, this.env.VERSION === 'stateless')
  }

  async close(): Promise<void> {
    await Promise.all(this.workers.map((worker) => worker.kill()))
    const quiet = this.quiet()
    this.traffic.close()
    await quiet.catch(() => {})
    await this.#pool!.end()
  }

  /** In each of a few partitions, so that every worker has work. Of many, some have always just been committed. */
  async #hasBacklog(): Promise<boolean> {
    const offsets = await this.offsets()
    const busy = offsets.filter((at, p) => this.traffic.ends[p]! - at >= this.#backlog / 2)
    return busy.length >= (offsets.length > FEW_PARTITIONS ? offsets.length / 2 : offsets.length)
  }

  get #backlog(): number {
    return Math.ceil(BACKLOG / this.traffic.ends.length)
  }
}
