import { setTimeout as sleep } from 'node:timers/promises'
import { now } from './clock.ts'
import type { Watch } from './job.ts'
import { sum } from './statistics.ts'

/** From time `at`, each partition's records up to its position were visible in the result. */
export interface Step {
  at: number
  positions: number[]
}

/** Follows a job from outside, by polling its result. */
export class Observer implements AsyncDisposable {
  /** One for each poll that saw a change. */
  readonly steps: Step[] = []
  readonly backendPid: number | undefined
  onStep: (step: Step) => void = () => {}
  readonly #watch: Watch
  readonly #polling: Promise<void>
  #positions: number[]
  #stopped = false

  constructor(watch: Watch, partitions: number, intervalMs: number) {
    this.#watch = watch
    this.backendPid = watch.backendPid
    this.#positions = Array<number>(partitions).fill(0)
    this.#polling = this.#poll(intervalMs)
  }

  hasReached(ends: number[]): boolean {
    const targets = this.#positions.length === 1 ? [sum(ends)] : ends
    return targets.every((end, partition) => this.#positions[partition]! >= end)
  }

  async [Symbol.asyncDispose](): Promise<void> {
    if (this.#stopped) return
    this.#stopped = true
    await this.#polling
    await this.#watch.close()
  }

  async #poll(intervalMs: number): Promise<void> {
    while (!this.#stopped) {
      const positions = await this.#watch.positions()
      const at = now()
      if (positions.some((position, partition) => position !== this.#positions[partition])) {
        this.#positions = positions
        this.steps.push({ at, positions })
        this.onStep({ at, positions })
      }
      await sleep(intervalMs)
    }
  }
}
