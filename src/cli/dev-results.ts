import type { Topology } from '../dsl/graph.ts'
import { READ_STEP } from '../feeds/reader/row.ts'
import { splitStages } from '../plan/stages.ts'
import { readTable, type Table } from '../postgres/catalog.ts'
import { quoteName, quoteText } from '../postgres/quote.ts'
import { explain } from '../postgres/server-error.ts'
import type { Sql } from '../postgres/sql.ts'
import { plain, print, textTable } from './output.ts'

export const SHOWN_ROWS = 20
const SHOWN_REASONS = 5

async function writtenTables(sql: Sql, topology: Topology): Promise<Table[]> {
  const tables = new Map<number, Table>()
  for (const step of splitStages(topology).flatMap((stage) => stage.sinks)) {
    if (step.kind === 'sink') continue
    const table = await readTable(sql, step.table)
    tables.set(table.oid, table)
  }
  return [...tables.values()]
}

/** Prints every row of each table that the topology writes, as `{ table, row }`. */
export async function showRows(sql: Sql, topology: Topology): Promise<void> {
  for (const { name } of await writtenTables(sql, topology))
    await showQuery(
      sql,
      `select ${quoteText(name)} as "table", row_to_json(stored.*) as "row" from ${name} as stored`,
    )
}

/** Prints the first rows of each. */
export async function showTables(sql: Sql, topology: Topology): Promise<void> {
  for (const { name, columns, uniqueKeys } of await writtenTables(sql, topology)) {
    const head = [...columns.keys()]
    const cells = head.map((column) => `stored.${quoteName(column)}::text`)
    const order = uniqueKeys[0]?.map((column) => `stored.${quoteName(column)}`).join(', ') ?? 'ctid'
    const { rows } = await sql.query<{ cells: (string | null)[]; total: number }>(
      `select array[${cells.join(', ')}] as cells, (select count(*) from ${name}) as total
        from ${name} as stored order by ${order} limit ${SHOWN_ROWS}`,
    )
    const total = rows[0]?.total ?? 0
    const part = total > rows.length ? `, of which these are the first ${rows.length}; --query shows any` : ''
    await print(`${plain(name)}: ${total} ${total === 1 ? 'row' : 'rows'}${part}`)
    await print(
      textTable(
        head,
        rows.map((row) => row.cells),
      ),
    )
  }
}

/** Postgres writes the JSON, so that no number loses a digit. */
export async function showQuery(sql: Sql, query: string): Promise<void> {
  const text = `with result as (${query.replace(/[;\s]+$/, '')}\n) select row_to_json(result.*)::text as line from result`
  const { rows } = await sql
    .query<{ line: string }>(text)
    .catch((error) => Promise.reject(explain(error, 'run --query')))
  // A line break in JSON can only be spacing.
  for (const { line } of rows) await print(line.replace(/[\r\n]/g, ''))
}

/** The database is gone when `dev` ends, so the commonest reasons are shown now, on standard error. */
export async function showDeadLetters(sql: Sql, application: string): Promise<void> {
  const { rows } = await sql.query<{
    count: number
    topic: string
    step: string
    first: number
    reason: string
  }>(
    `select count, topic, step, "offset" as first, reason from millrace.dead_letters join (
        select count(*), min(id) as id from millrace.dead_letters
        where application = $1 group by topic, step, code
      ) as kinds using (id) order by count desc, first`,
    [application],
  )
  for (const { count, topic, step, first, reason } of rows.slice(0, SHOWN_REASONS)) {
    const where =
      step === READ_STEP || topic.startsWith('feed:') ? `for ${topic}` : `record ${first + 1} of ${topic}`
    const letters =
      count === 1 ? `1 dead letter at ${step}, ${where}` : `${count} dead letters at ${step}, first ${where}`
    const hint = reason.includes('has no key') ? '. Pick one with --key <field>' : ''
    console.error(plain(`${letters}: ${reason}${hint}`))
  }
  const rest = rows.slice(SHOWN_REASONS).reduce((sum, { count }) => sum + count, 0)
  if (rest > 0) console.error(`${rest} more: --query 'select * from millrace.dead_letters' shows them all`)
}
