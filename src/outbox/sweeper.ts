import { Alarm } from '../engine/alarm.ts'
import type { Clock } from '../engine/ports/clock.ts'
import type { OutboxStore, Stretch } from './ports.ts'

/** Each removal is a Postgres commit, so those of all tasks wait this long for one another. */
const GATHER_MS = 25

/** Removes published output from the ledger, for all of a worker's tasks in one statement. */
export class Sweeper {
  readonly #store: OutboxStore
  readonly #alarm: Alarm
  #next: { asked: (() => Stretch)[]; done: Promise<Stretch[]> } | undefined

  constructor(store: OutboxStore, clock: Clock) {
    this.#store = store
    this.#alarm = new Alarm(clock)
  }

  /** Asks for the stretch at the last moment, and resolves to it once it is removed. */
  async remove(stretch: () => Stretch): Promise<Stretch> {
    this.#next ??= { asked: [], done: this.#sweep() }
    const index = this.#next.asked.push(stretch) - 1
    return (await this.#next.done)[index]!
  }

  /** Waits for no more stretches. */
  hurry(): void {
    if (this.#next) this.#alarm.ring()
  }

  async #sweep(): Promise<Stretch[]> {
    await this.#alarm.sleep(GATHER_MS)
    const stretches = this.#next!.asked.map((stretch) => stretch())
    this.#next = undefined
    await this.#store.remove(stretches)
    return stretches
  }
}
