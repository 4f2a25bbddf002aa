import type { Random } from '../world/random.ts'

/** What goes wrong with an event. */
export const MISHAPS = ['throws in add', 'throws downstream', 'throws in a branch', 'refused'] as const
/** The server rejects the event's row for one table. Its other effects stay. */
export const REJECTIONS = ['rejected by seen', 'rejected by totals'] as const

export interface Event {
  act: 'add' | 'skip' | 'reset'
  amount: number
  /** How many bytes of ballast the total carries afterwards. */
  ballast: number
  mishap?: (typeof MISHAPS)[number] | (typeof REJECTIONS)[number]
}

export interface InputRecord {
  offset: number
  key: string | null
  /** A string is sent as it is, and is not JSON. */
  value: Event | string | null
}

/** One record batch. Offsets between its last record and `next` are markers and aborted records. */
export interface Append {
  records: InputRecord[]
  next: number
}

/** All that will ever be written to a partition. */
export interface PartitionInput {
  topic: string
  partition: number
  appends: Append[]
  /** One more event for every key, which brings all state to light. */
  probe: Append
}

export interface InputShape {
  records: number
  keys: number
  ballast: number
  recordsPerAppend: number
  mishapShare: number
  hasRejections: boolean
}

export function generateInput(
  random: Random,
  shape: InputShape,
  topic: string,
  partition: number,
): PartitionInput {
  const mishaps = shape.hasRejections ? [...MISHAPS, ...REJECTIONS] : MISHAPS
  const keys = new Set<string>()
  const record = (offset: number): InputRecord => {
    const key = `${topic}/${partition}/${random.integer(1, shape.keys)}`
    keys.add(key)
    const act = random.chance(0.92) ? 'add' : random.pick(['skip', 'reset'] as const)
    const value: Event = { act, amount: random.integer(1, 999), ballast: random.integer(0, shape.ballast) }
    if (!random.chance(shape.mishapShare)) return { offset, key, value }
    if (random.chance(0.8)) return { offset, key, value: { ...value, mishap: random.pick(mishaps) } }
    return random.pick([
      { offset, key: null, value },
      { offset, key, value: null },
      { offset, key, value: `{broken ${offset}` },
    ])
  }

  const appends: Append[] = []
  let next = 0
  for (let left = shape.records; left > 0; ) {
    const length = random.chance(0.05) ? 0 : Math.min(left, random.integer(1, shape.recordsPerAppend))
    const records = Array.from({ length }, () => record(next++))
    if (length === 0 || random.chance(0.2)) next += random.integer(1, 5)
    appends.push({ records, next })
    left -= length
  }
  const value: Event = { act: 'add', amount: 1, ballast: 0 }
  const records = [...keys].map((key) => ({ offset: next++, key, value }))
  return { topic, partition, appends, probe: { records, next } }
}

export function bytesOf(part: InputRecord['key' | 'value']): Buffer | null {
  return part === null ? null : Buffer.from(typeof part === 'string' ? part : JSON.stringify(part))
}

/** Each partition is in order of time, and goes at its own pace. */
export function timeOf(offset: number): number {
  return 100 * offset
}
