import { setTimeout as sleep } from 'node:timers/promises'
import pg from 'pg'
import { now } from './clock.ts'

/** From time `at`, each partition's records up to its position were visible in Postgres. */
export interface Step {
  at: number
  positions: number[]
}

/** Follows a job from outside, by reading the row of each partition's marker through the primary key. */
export class Observer implements AsyncDisposable {
  /** One for each poll that saw a change. */
  readonly steps: Step[] = []
  /** The Postgres process that serves the polls, whose CPU time is not the job's. */
  readonly backendPid: number
  onStep: (step: Step) => void = () => {}
  readonly #client: pg.Client
  readonly #polling: Promise<void>
  #positions: number[]
  #stopped = false

  static async start(url: string, partitions: number, intervalMs: number): Promise<Observer> {
    const client = new pg.Client(url)
    await client.connect()
    // The plan is made while the table is empty, and kept.
    await client.query('set enable_seqscan = off')
    const { rows } = await client.query('select pg_backend_pid() as pid')
    return new Observer(client, rows[0].pid, partitions, intervalMs)
  }

  private constructor(client: pg.Client, backendPid: number, partitions: number, intervalMs: number) {
    this.#client = client
    this.backendPid = backendPid
    this.#positions = Array<number>(partitions).fill(0)
    this.#polling = this.#poll(intervalMs)
  }

  hasReached(ends: number[]): boolean {
    return ends.every((end, partition) => this.#positions[partition]! >= end)
  }

  async [Symbol.asyncDispose](): Promise<void> {
    if (this.#stopped) return
    this.#stopped = true
    await this.#polling
    await this.#client.end()
  }

  async #poll(intervalMs: number): Promise<void> {
    const markers = this.#positions.map((_, partition) => `marker-${partition}`)
    const text = `select customer_id, cents from customer_totals where customer_id = any('{${markers}}')`
    while (!this.#stopped) {
      const { rows } = await this.#client.query<[string, string]>({ name: 'markers', text, rowMode: 'array' })
      const at = now()
      const seen = new Map(rows)
      const positions = markers.map((marker) => Number(seen.get(marker) ?? 0))
      if (positions.some((position, partition) => position !== this.#positions[partition])) {
        this.#positions = positions
        this.steps.push({ at, positions })
        this.onStep({ at, positions })
      }
      await sleep(intervalMs)
    }
  }
}
