import { nullable, text } from '../../src/index.ts'
import type { Random } from '../simulation/world/random.ts'
import type { Input } from './case.ts'

/** The options of a source or an output whose callbacks see null keys and values, as those of Kafka Streams do. */
export const TEXT = { key: nullable(text()), value: nullable(text()) }

export interface Shape {
  topics?: string[]
  keys?: string[]
  records?: number
  /** The shares of records with no key and with no value. */
  nullKeys?: number
  nullValues?: number
  /** How far the latest time moves with a record. */
  steps?: number[]
  /** How far behind the latest time a record is. */
  lags?: number[]
}

/** Times are a few milliseconds apart, so that they often tie, or fall on a bound or just beside one. */
export function randomInput(random: Random, shape: Shape = {}): Input[] {
  const { topics = ['in'], keys = ['a', 'b', 'c'], records = 120, nullKeys = 0.05, nullValues = 0.1 } = shape
  const { steps = [0, 0, 1, 1, 2, 3, 5, 20], lags = [0, 0, 0, 0, 1, 2, 5, 9, 10, 11, 30] } = shape
  let latest = 1000
  return Array.from({ length: records }, (_, index) => {
    latest += random.pick(steps)
    return {
      topic: random.pick(topics),
      key: random.chance(nullKeys) ? null : random.pick(keys),
      value: random.chance(nullValues) ? null : `${random.pick(['x', 'y', 'z'])}${index}`,
      time: latest - random.pick(lags),
    }
  })
}

/** Records for the topic `in`, unless one names another. */
export function records(
  ...rows: [key: string | null, value: string | null, time: number, topic?: string][]
): Input[] {
  return rows.map(([key, value, time, topic = 'in']) => ({ topic, key, value, time }))
}
