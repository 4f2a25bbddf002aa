import type { EarlierFlood } from '../pressure/flood-guard.ts'
import type { Hold } from './ports/ledger.ts'

/** The pauses, requests for replays and floods that the ledger last showed. */
export class Holds {
  #pauses: Hold[] = []
  #replays: Hold[] = []
  #floods = new Map<string, Hold>()
  #text = '[]'

  /** Returns whether tasks must look at them again. */
  update(holds: Hold[]): boolean {
    const text = JSON.stringify(holds)
    if (text === this.#text) return this.#replays.length > 0
    this.#text = text
    const { pause = [], replay = [], flood: floods = [] } = Object.groupBy(holds, ({ kind }) => kind)
    this.#pauses = pause
    this.#replays = replay
    this.#floods = new Map(floods.map((hold) => [`${hold.topicId}/${hold.partition}`, hold]))
    return true
  }

  isPaused(topics: string[], partition: number): boolean {
    return this.#pauses.some((hold) => covers(hold, topics, partition))
  }

  hasReplays(topics: string[], partition: number): boolean {
    return this.#replays.some((hold) => covers(hold, topics, partition))
  }

  flood(topicId: string, partition: number): EarlierFlood | undefined {
    const hold = this.#floods.get(`${topicId}/${partition}`)
    return hold && { offset: hold.offset!, isWaived: hold.isWaived }
  }
}

function covers(hold: Hold, topics: string[], partition: number): boolean {
  return (hold.topic === null || topics.includes(hold.topic)) && (hold.partition ?? partition) === partition
}
