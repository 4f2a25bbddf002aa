import { Alarm } from './alarm.ts'
import type { Clock } from './ports/clock.ts'

/** Work that a worker repeats. Each chore has its own rhythm, so one that waits on a server delays no other. */
export class Chores {
  readonly #clock: Clock
  readonly #failed: (error: unknown) => void
  readonly #alarms: Alarm[] = []
  #stopped = false

  constructor(clock: Clock, failed: (error: unknown) => void) {
    this.#clock = clock.routine ?? clock
    this.#failed = failed
  }

  every(ms: number, chore: () => unknown): void {
    this.repeat(() => ms, chore)
  }

  /** Ringing the result starts the next round at once. */
  repeat(pauseMs: () => number, chore: () => unknown): Alarm {
    const alarm = new Alarm(this.#clock)
    this.#alarms.push(alarm)
    void this.#run(alarm, pauseMs, chore)
    return alarm
  }

  stop(): void {
    this.#stopped = true
    for (const alarm of this.#alarms) alarm.ring()
  }

  async #run(alarm: Alarm, pauseMs: () => number, chore: () => unknown): Promise<void> {
    for (await alarm.sleep(pauseMs()); !this.#stopped; await alarm.sleep(pauseMs())) {
      try {
        await chore()
      } catch (error) {
        // After the stop, servers are closed under whatever still runs.
        if (!this.#stopped) this.#failed(error)
      }
    }
  }
}
