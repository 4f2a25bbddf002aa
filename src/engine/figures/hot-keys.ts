import { inspect } from 'node:util'

const MAX_KEYS = 2000
const LISTED = 8
/** A key that was seen less often may only have been lucky. */
const MIN_SAMPLES = 4
const MAX_TEXT = 120

export interface HotKey {
  topic: string
  /** As text, and cut short. Keys are data, and belong in no log or label. */
  key: string
  /** Its estimated part of the records that the worker has lately had from the topic. */
  share: number
}

interface Seen {
  topic: string
  key: string
  samples: number
  records: number
}

/** Finds the most frequent keys from one sample for each turn of a task. */
export class HotKeys {
  readonly #seen = new Map<string, Seen>()
  readonly #totals = new Map<string, number>()

  sample(topic: string, key: unknown, records: number): void {
    this.#totals.set(topic, (this.#totals.get(topic) ?? 0) + records)
    if (key === null || key === undefined) return
    const text = keyText(key)
    const id = `${topic} ${text}`
    const seen = this.#seen.get(id)
    if (seen !== undefined) {
      seen.samples++
      seen.records += records
    } else if (this.#seen.size < MAX_KEYS) {
      this.#seen.set(id, { topic, key: text, samples: 1, records })
    }
  }

  /** Lets all that was sampled count for `kept` times as much, and makes room. */
  fade(kept: number): void {
    const least = this.#seen.size < MAX_KEYS ? 0.5 : 1
    for (const [topic, records] of this.#totals) this.#totals.set(topic, records * kept)
    for (const [id, seen] of this.#seen) {
      seen.samples *= kept
      seen.records *= kept
      if (seen.samples < least) this.#seen.delete(id)
    }
  }

  hottest(): HotKey[] {
    return [...this.#seen.values()]
      .filter(({ samples }) => samples >= MIN_SAMPLES)
      .sort((a, b) => b.records - a.records)
      .slice(0, LISTED)
      .map(({ topic, key, records }) => ({
        topic,
        key,
        share: Number((records / this.#totals.get(topic)!).toFixed(3)),
      }))
  }
}

/** A decoded key, for people to read. */
export function keyText(key: unknown): string {
  const text = typeof key === 'string' ? key : inspect(key, { breakLength: Infinity, maxArrayLength: 16 })
  return text.slice(0, MAX_TEXT)
}
