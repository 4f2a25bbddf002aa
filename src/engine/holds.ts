import type { EarlierFlood } from '../pressure/flood-guard.ts'
import type { Hold } from './ports/ledger.ts'

/** The pauses and floods that the ledger last showed. */
export class Holds {
  #pauses: Hold[] = []
  #floods = new Map<string, Hold>()
  #text = '[]'

  /** Returns whether anything has changed. */
  update(holds: Hold[]): boolean {
    const text = JSON.stringify(holds)
    if (text === this.#text) return false
    this.#text = text
    const { pauses = [], floods = [] } = Object.groupBy(holds, ({ kind }) =>
      kind === 'pause' ? 'pauses' : 'floods',
    )
    this.#pauses = pauses
    this.#floods = new Map(floods.map((hold) => [`${hold.topicId}/${hold.partition}`, hold]))
    return true
  }

  isPaused(topic: string, partition: number): boolean {
    return this.#pauses.some(
      (hold) => (hold.topic ?? topic) === topic && (hold.partition ?? partition) === partition,
    )
  }

  flood(topicId: string, partition: number): EarlierFlood | undefined {
    const hold = this.#floods.get(`${topicId}/${partition}`)
    return hold && { offset: hold.offset!, isWaived: hold.isWaived }
  }
}
