import { hash } from 'node:crypto'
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

/** Digests rows as `tableDigest` does. Their text must be such that Postgres prints it without quotes. */
export function expectationOf(all: Iterable<Row>): Expectation {
  let samples: Row[] = []
  let [rows, stride, digest] = [0, 1, 0n]
  for (const row of all) {
    digest += BigInt(`0x${hash('md5', `(${Object.values(row).join()})`).slice(0, 15)}`)
    if (rows++ % stride === 0) samples.push(row)
    if (samples.length > MOST_SAMPLES) {
      samples = samples.filter((_, index) => index % 2 === 0)
      stride *= 2
    }
  }
  return { recount: { rows, digest: String(digest) }, samples }
}
