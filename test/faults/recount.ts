import { createHash, type Hash } from 'node:crypto'
import { query } from '../support/query.ts'

const STORED = `select key, concat_ws(' ', rows, digest, folds.count, folds.hash) as summary
  from (
    select key, count(*) as rows, md5(string_agg(concat_ws(' ', n, count, hash) || ';', '' order by id)) as digest
    from seen group by key
  ) as appended full join folds using (key)`

/**
 * Folds the records in plain code, and gives a line for each key whose rows in Postgres differ from that.
 * A record that was lost, repeated or taken out of turn changes the key's digest.
 */
export async function differences(
  databaseUrl: string,
  keys: (string | undefined)[],
  isStateless = false,
): Promise<string[]> {
  const folds = new Map<string, { count: number; hash: number; rows: Hash }>()
  for (const [n, key] of keys.entries()) {
    if (key === undefined) continue
    const fold = folds.get(key) ?? { count: 0, hash: 0, rows: createHash('md5') }
    fold.count++
    fold.hash = (fold.hash * 31 + n) % 1_000_000_007
    fold.rows.update(isStateless ? `${n};` : `${n} ${fold.count} ${fold.hash};`)
    folds.set(key, fold)
  }
  const rows = await query<{ key: string; summary: string }>(databaseUrl, STORED)
  const stored = new Map(rows.map(({ key, summary }) => [key, summary]))
  return [...new Set([...folds.keys(), ...stored.keys()])].flatMap((key) => {
    const fold = folds.get(key)
    const expected = fold && [
      fold.count,
      fold.rows.digest('hex'),
      ...(isStateless ? [] : [fold.count, fold.hash]),
    ]
    return expected?.join(' ') === stored.get(key)
      ? []
      : `${key}: ${stored.get(key)}, not ${expected?.join(' ')}`
  })
}
