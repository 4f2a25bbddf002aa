import { hash } from 'node:crypto'
import type { Recount } from './order-writer.ts'

/** What `tableDigest` gives for these rows. Their text must be such that Postgres prints it without quotes. */
export function digestOf(rows: Iterable<unknown[]>): Recount {
  let [count, digest] = [0, 0n]
  for (const cells of rows) {
    digest += BigInt(`0x${hash('md5', `(${cells.join()})`).slice(0, 15)}`)
    count++
  }
  return { rows: count, digest: String(digest) }
}
