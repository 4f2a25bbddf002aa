import { encodeArray, TEXT_WIRE } from '../columns/wire.ts'
import { transactionSettings } from '../ledger/transaction-settings.ts'
import type { Statement } from '../pipeline.ts'
import { explain } from '../server-error.ts'
import type { Database } from '../sql.ts'
import type { Commit } from './postgres-sink.ts'
import type { Row } from './row.ts'

const STATEMENT_IDS = 5000
const TRIM_ROWS = 2000

// The primary key decides. An insert that meets another transaction's entry waits to see whether it commits.
const CLAIM = `with fresh as (
  insert into millrace.once (application, name, id) select $1, $2, unnest($3::text[]) on conflict do nothing
  returning id
)
select id from (select unnest($3::text[]) collate "C" except select id from fresh) as seen(id)
where (select count(*) from fresh) < cardinality($3::text[])`

const RELEASE = 'delete from millrace.once where application = $1 and name = $2 and id = any($3::text[])'

const TRIM = `delete from millrace.once where ctid = any(array(
  select ctid from millrace.once
  where application = $1 and name = $2 and seen_at < now() - $3::float8 * interval '1 millisecond'
  order by seen_at limit ${TRIM_ROWS} for update skip locked))`

/** What the rows with one id share. It is spent once the id has had its effect, in this commit or before. */
export interface Claim {
  isSpent: boolean
}

/** By name, and then by id. */
export type Claims = Map<string, Map<string, Claim>>

/** Enters the rows' ids in the dedup log, in every worker's lock order, and gives each row its claim. */
export async function claimIds({ pipeline, application }: Commit, lists: Row[][]): Promise<Claims> {
  const claims: Claims = new Map()
  for (const rows of lists) {
    for (const row of rows) {
      if (row.once === undefined) continue
      const { name, id } = row.once
      const byId = claims.get(name) ?? claims.set(name, new Map()).get(name)!
      row.claim = byId.get(id)
      if (row.claim !== undefined) continue
      row.claim = { isSpent: false }
      byId.set(id, row.claim)
    }
  }
  for (const name of [...claims.keys()].sort()) {
    const byId = claims.get(name)!
    const check = (seen: { id: string }[]): void => {
      for (const { id } of seen) byId.get(id)!.isSpent = true
    }
    for (const statement of statements(CLAIM, application, name, [...byId.keys()].sort()))
      pipeline.send(statement, { check, explain: (error) => explain(error, 'write millrace.once') })
  }
  if (claims.size > 0) await pipeline.drain()
  return claims
}

/** The rows that are no duplicates, of an earlier commit's or of each other. */
export function firstCopies(rows: Row[]): Row[] {
  const taken = new Set<Claim>()
  return rows.filter(
    ({ claim }) => claim === undefined || (!claim.isSpent && !taken.has(claim) && taken.add(claim)),
  )
}

/** Takes back the entries of ids whose every row was rejected, so that a mended copy is no duplicate. */
export function releaseUnspent({ pipeline, application }: Commit, claims: Claims): void {
  for (const [name, byId] of claims) {
    const ids = [...byId.keys().filter((id) => !byId.get(id)!.isSpent)]
    for (const statement of statements(RELEASE, application, name, ids)) pipeline.send(statement)
  }
}

/** Deletes some of the entries that are older than `keepMs`, and says whether there may be more. */
export function trimOnce(
  database: Database,
  application: string,
  name: string,
  keepMs: number,
): Promise<boolean> {
  return database.transaction(async (sql) => {
    await sql.query(transactionSettings('1s'))
    return (await sql.query(TRIM, [application, name, keepMs])).count === TRIM_ROWS
  })
}

function* statements(text: string, application: string, name: string, ids: string[]): Generator<Statement> {
  for (let at = 0; at < ids.length; at += STATEMENT_IDS) {
    const rows = ids.slice(at, at + STATEMENT_IDS).map((id) => [id])
    yield { text, parameters: [application, name, encodeArray(TEXT_WIRE, rows, 0)] }
  }
}
