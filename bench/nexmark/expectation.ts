import { digestOf } from '../digest.ts'
import type { Recount } from '../order-writer.ts'
import type { Row } from './models.ts'

/** Each poll of a table looks up at most this many rows. */
const MOST_SAMPLES = 512

/** The rows that a table must end on. */
export interface Expectation {
  recount: Recount
  /** Evenly spaced, from the first to the last. */
  samples: Row[]
}

/** Goes through the rows once, as there may be millions. */
export function expectationOf(all: Iterable<Row>): Expectation {
  let samples: Row[] = []
  let stride = 1
  const cells = Iterator.from(all).map((row, index) => {
    if (index % stride === 0) samples.push(row)
    if (samples.length > MOST_SAMPLES) {
      samples = samples.filter((_, place) => place % 2 === 0)
      stride *= 2
    }
    return Object.values(row)
  })
  const recount = digestOf(cells)
  return { recount, samples }
}
