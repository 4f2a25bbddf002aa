import { Fenced } from '../../../src/engine/ports/ledger.ts'
import type { Process } from '../world/process.ts'
import type { World } from '../world/world.ts'
import type { Database } from './database.ts'
import { connectionLost, type Transaction } from './transaction.ts'

/** The network between one worker and the database. Any message can be late, and any reply lost. */
export class Link {
  readonly #world: World
  readonly #process: Process
  readonly #database: Database
  #cutUntil = 0

  constructor(world: World, process: Process, database: Database) {
    this.#world = world
    this.#process = process
    this.#database = database
  }

  async query<T>(statement: () => T): Promise<T> {
    await this.#request()
    try {
      return statement()
    } finally {
      await this.#reply()
    }
  }

  /** As in the real ledger, COMMIT is sent only once the client has seen the answers to `work`. */
  async transaction<T>(work: (transaction: Transaction) => Promise<T>): Promise<T> {
    const world = this.#world
    const process = this.#process
    await this.#request()
    const transaction = this.#database.begin()
    const hangUp = ({ vanished }: { vanished: boolean }): void => {
      if (!vanished) world.timeline.after(world.latency(), () => transaction.end())
    }
    process.onDeath.add(hangUp)
    const [outcome] = await Promise.allSettled([work(transaction)])
    // The fence is checked by the client, so the server keeps its locks. Its own errors free them at once.
    if (outcome.status === 'rejected' && !(outcome.reason instanceof Fenced)) transaction.end()
    else transaction.idle()
    process.mayCrash('crash in a transaction', 0.01)
    process.mayFreeze('freeze in a transaction', 0.015)
    try {
      await this.#reply()
    } catch (error) {
      this.#abandon(transaction)
      throw error
    } finally {
      process.onDeath.delete(hangUp)
    }
    if (outcome.status === 'fulfilled') {
      await this.#commit(transaction)
      return outcome.value
    }
    await world.timeline.sleep(world.latency())
    transaction.end()
    await this.#reply()
    throw outcome.reason
  }

  async #commit(transaction: Transaction): Promise<void> {
    const world = this.#world
    if (world.strikes('commit in doubt', 0.03)) {
      const land = (): void => {
        if (transaction.commit()) world.count('commit lands after its client gave up')
      }
      if (world.random.chance(0.7)) world.timeline.after(world.random.spread(0.1, 5000), land)
      else this.#abandon(transaction)
      await this.#process.turn(world.latency())
      throw connectionLost()
    }
    const arrival = world.timeline.sleep(world.latency())
    this.#process.mayCrash('crash after sending COMMIT', 0.01)
    await arrival
    const isCommitted = transaction.commit()
    await this.#reply()
    if (!isCommitted) throw connectionLost()
  }

  /** The server may be slow to notice that a connection is gone. */
  #abandon(transaction: Transaction): void {
    this.#world.timeline.after(this.#world.random.spread(1, 10_000), () => transaction.end())
  }

  async #request(): Promise<void> {
    const world = this.#world
    await this.#process.call()
    if (world.strikes('ledger cut off', 0.002)) {
      this.#cutUntil = world.timeline.now + world.random.spread(100, 10_000)
    }
    if (world.timeline.now < this.#cutUntil || world.suffers('ledger outage')) throw connectionLost()
  }

  async #reply(): Promise<void> {
    await this.#process.turn(this.#world.latency())
    if (this.#world.strikes('lost reply', 0.01)) throw connectionLost()
  }
}
