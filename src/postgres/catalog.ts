import { Trouble } from '../error.ts'
import { CATALOG_QUERY, LOOKALIKE_QUERY } from './catalog-query.ts'
import type { Column } from './column.ts'
import { type Attribute, createColumn } from './columns/create-column.ts'
import type { Sql } from './sql.ts'

export { fingerprintSql } from './fingerprint.ts'

/** A user's table, as the catalog describes it. */
export interface Table {
  readonly oid: number
  /** Qualified and quoted, so safe in SQL. */
  readonly name: string
  /** By exact name, in the table's order. */
  readonly columns: ReadonlyMap<string, Column>
  /** The sets of columns that ON CONFLICT can infer an index from, the primary key first. */
  readonly uniqueKeys: string[][]
  /** The oids of the other tables that its foreign keys point to. */
  readonly parents: number[]
  /** What the current role may do. A grant on some of the columns counts. */
  readonly can: { select: boolean; insert: boolean; update: boolean; delete: boolean }
  /** Conditions that foretell which rows its constraints will reject. They may be out of date. */
  readonly screens: { columns: string[]; test: string }[]
  /** The current role, quoted. */
  readonly role: string
  /** Whether COPY does what INSERT would. It passes rules by, and refuses views and row security. */
  readonly takesCopy: boolean
  /** Whether it, or one of its partitions, has a BEFORE INSERT row trigger. */
  readonly filledByTrigger: boolean
  /** Equals the value of `fingerprintSql` for as long as `columns` is right. */
  readonly fingerprint: string
}

type Description = Omit<Table, 'columns'> & { columns: Attribute[] }

/** What `to_regclass` raises for text that is no name: bad syntax, too many dots, another database, NUL. */
const NOT_A_NAME = new Set<unknown>(['42602', '42601', '0A000', '22021'])

/** Describes the table `name`, which is written as in SQL. Throws `TABLE_MISSING` if there is none. */
export async function readTable(sql: Sql, name: string): Promise<Table> {
  const { rows } = await sql.query<{ description: string }>(CATALOG_QUERY, [name]).catch((error) => {
    if (!NOT_A_NAME.has(error?.code)) throw error
    throw missing(name, 'Write its name as in SQL, such as orders, sales.orders or "Order Lines".')
  })
  if (!rows[0]) throw missing(name, await advise(sql, name))

  const { columns, ...table }: Description = JSON.parse(rows[0].description)
  return {
    ...table,
    columns: new Map(
      columns.map((each) => [each.name, createColumn(table.name, each, table.filledByTrigger)]),
    ),
  }
}

async function advise(sql: Sql, name: string): Promise<string> {
  const { rows } = await sql.query<{ name: string }>(LOOKALIKE_QUERY, [name])
  return rows[0]
    ? `Did you mean ${rows[0].name}?`
    : 'Create it, for example with t.setup(), or mend the name.'
}

function missing(name: string, advice: string): Trouble {
  return new Trouble('TABLE_MISSING', `Table ${name} does not exist. ${advice}`.replace(/\p{Cc}/gu, ' '))
}
