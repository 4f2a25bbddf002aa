import { setTimeout as sleep } from 'node:timers/promises'
import { Job } from '../faults/job.ts'
import { holdings } from '../faults/owners.ts'
import { eventually } from '../support/eventually.ts'
import { type KafkaServer, startKafka } from '../support/kafka-server.ts'
import { createTopic } from '../support/kafka-topic.ts'
import { endCommands, type WorkerProcess } from '../support/millrace.ts'
import { type PostgresProxy, startPostgresProxy } from '../support/postgres-proxy.ts'
import { type PostgresServer, startPostgres } from '../support/postgres-server.ts'

export const RECORDS_PER_SECOND = 2000
/** The default of a minute would start anew after each of the many crashes, and would seldom run out. */
export const AUTOVACUUM_NAPTIME = '10s'
const PARTITIONS = 6
const KEYS_PER_PARTITION = 2000
const TICK_MS = 25

/** A place for one worker, with its own way to Postgres. */
export interface Seat {
  worker: WorkerProcess
  proxy: PostgresProxy
}

/** Real servers, three workers and steady input. */
export class Rig {
  readonly kafka: KafkaServer
  readonly postgres: PostgresServer
  readonly job: Job
  /** The first worker is never ended, so that a leak has the whole run to show. */
  readonly seats: Seat[] = []
  #isFlowing = true
  #flow: Promise<void> | undefined

  private constructor(kafka: KafkaServer, postgres: PostgresServer, job: Job) {
    this.kafka = kafka
    this.postgres = postgres
    this.job = job
  }

  static async start(): Promise<Rig> {
    const settings = { autovacuum: 'on', autovacuum_naptime: AUTOVACUUM_NAPTIME }
    const [kafka, postgres] = await Promise.all([startKafka(), startPostgres({ settings })])
    const { brokers } = kafka
    const job = new Job({
      brokers,
      topic: await createTopic(brokers, { partitions: PARTITIONS }),
      partitions: PARTITIONS,
      keysPerPartition: KEYS_PER_PARTITION,
      databaseUrl: postgres.url,
      env: { SLEEPS: undefined, PADDING: '16' },
    })
    const rig = new Rig(kafka, postgres, job)
    await job.traffic.send(KEYS_PER_PARTITION)
    rig.#flow = rig.#sendSteadily()
    for (let seat = 0; seat < 3; seat++) {
      const proxy = await startPostgresProxy(postgres.url)
      rig.seats.push({ proxy, worker: job.start({ DATABASE_URL: proxy.url }) })
    }
    return rig
  }

  /** Starts a worker in place of one that has ended, on its folder. */
  refill(seat: Seat): void {
    seat.worker = this.job.restart(seat.worker, { DATABASE_URL: seat.proxy.url })
  }

  /** Waits until each worker has its share and every partition moves. Throws if a worker has ended by itself. */
  async settle(): Promise<void> {
    const workers = this.seats.map(({ worker }) => worker)
    const isSpread = (): boolean => holdings(workers).every(({ length }) => length === PARTITIONS / 3)
    await eventually(() => workers.some(({ running }) => !running) || isSpread(), { intervalMs: 200 })
    const ended = workers.find(({ running }) => !running)
    if (ended) throw new Error(`Worker ${ended.pid} ended by itself with ${await ended.exited}`)
    await this.job.progress()
  }

  async stopInput(): Promise<void> {
    this.#isFlowing = false
    await this.#flow
  }

  async stop(): Promise<void> {
    await this.stopInput()
    await this.job.close()
    await Promise.all(this.seats.map(({ proxy }) => proxy.stop()))
    await Promise.all([endCommands(), this.kafka.stop(), this.postgres.stop()])
  }

  /** What falls due while the broker is away is sent once it is back. */
  async #sendSteadily(): Promise<void> {
    const start = performance.now()
    for (let sent = 0; this.#isFlowing; await sleep(TICK_MS)) {
      const due = Math.floor((((performance.now() - start) / 1000) * RECORDS_PER_SECOND) / PARTITIONS)
      await this.job.traffic.send(due - sent)
      sent = due
    }
  }
}
