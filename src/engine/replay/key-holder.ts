import { Trouble } from '../../error.ts'
import { afterPrefix, keyPart, timePart } from '../../state/key-parts.ts'
import type { Store } from '../../state/store.ts'
import type { InputRecord } from '../ports/log.ts'
import type { SourceRecord } from '../ports/sink.ts'

// The store's keys start with one of these. The first three go on with a record's key, and the second with a number.
const LANE = 'l'
const WAITING = 'w'
const RELEASED = 'r'
const TOTALS = 't'

/** The records of one key that wait have the numbers in `[first, next)`. */
interface Lane {
  first: number
  next: number
  /** The dead letter in their way, until it is replayed or discarded. */
  topic: string
  offset: number
}

interface Totals {
  lanes: number
  records: number
}

/**
 * Keeps the records that come after a dead letter of their key, as bytes, and gives them back in order. Its writes
 * belong to the running unit, and are made only once that is sure to be kept.
 */
export class KeyHolder {
  readonly #store: Store
  readonly #limit: number
  #totals: Totals | undefined
  #mayHaveReleased = true

  constructor(store: Store, limit: number) {
    this.#store = store
    this.#limit = limit
  }

  /** Whether `nextReleased` may give a record. */
  get mayHaveReleased(): boolean {
    return this.#mayHaveReleased
  }

  holds({ bytes, keyStart, keyEnd }: InputRecord): boolean {
    return (
      this.#counts().lanes > 0 &&
      keyStart >= 0 &&
      this.#store.has(LANE + idOf(bytes.subarray(keyStart, keyEnd)))
    )
  }

  /** Puts a record behind the others of its key. */
  add(record: SourceRecord): void {
    if (this.#counts().records >= this.#limit) {
      const message = `${this.#limit} records of ${record.topic}/${record.partition} wait behind dead letters of their keys`
      throw new Trouble(
        'HOLD_LIMIT',
        `${message}. Replay or discard those with \`millrace dlq\`, or raise --hold-limit`,
      )
    }
    const id = idOf(record.key!)
    const lane = this.#laneOf(id)!
    this.#store.put(WAITING + id + timePart(lane.next++), record)
    this.#store.put(LANE + id, lane)
    this.#count(0, 1)
  }

  /** For a record that has become a dead letter. Returns whether it has a key to hold. */
  block({ key, topic, offset }: SourceRecord): boolean {
    if (key === null) return false
    const id = idOf(key)
    const lane = this.#laneOf(id)
    this.#store.put(LANE + id, { first: 0, next: 0, ...lane, topic, offset })
    this.#store.put(RELEASED + id, null)
    if (lane === null) this.#count(1, 0)
    return true
  }

  /** For a dead letter that has gone. */
  release({ key, topic, offset }: SourceRecord): void {
    const lane = key && this.#laneOf(idOf(key))
    if (lane?.topic === topic && lane.offset === offset) this.#openLane(idOf(key!), lane)
  }

  /** The first record of a key that has been released. It stays until it is `taken`. */
  nextReleased(): SourceRecord | undefined {
    const id = this.#store.firstKey(RELEASED, afterPrefix(RELEASED))?.slice(RELEASED.length)
    this.#mayHaveReleased = id !== undefined
    if (id === undefined) return undefined
    return this.#store.get(WAITING + id + timePart(this.#laneOf(id)!.first)) as SourceRecord
  }

  taken({ key }: SourceRecord): void {
    const id = idOf(key!)
    const lane = this.#laneOf(id)!
    this.#store.put(WAITING + id + timePart(lane.first++), null)
    this.#count(0, -1)
    this.#openLane(id, lane)
  }

  #openLane(id: string, lane: Lane): void {
    const isEmpty = lane.first === lane.next
    this.#store.put(LANE + id, isEmpty ? null : lane)
    this.#store.put(RELEASED + id, isEmpty ? null : true)
    if (isEmpty) this.#count(-1, 0)
    else this.#mayHaveReleased = true
  }

  #laneOf(id: string): Lane | null {
    return this.#store.get(LANE + id) as Lane | null
  }

  #counts(): Totals {
    this.#totals ??= (this.#store.get(TOTALS) as Totals | null) ?? { lanes: 0, records: 0 }
    return this.#totals
  }

  #count(lanes: number, records: number): void {
    const totals = this.#counts()
    totals.lanes += lanes
    totals.records += records
    this.#store.put(TOTALS, totals)
  }
}

function idOf(key: Buffer): string {
  return keyPart(key.toString('latin1'))
}
