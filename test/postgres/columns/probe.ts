import { readTable } from '../../../src/postgres/catalog.ts'
import { encodeArray } from '../../../src/postgres/columns/wire.ts'
import { uniqueName } from '../../support/unique-name.ts'

/** A table with one column of `type`, to check values against and write them to. */
export async function probe(sql, type) {
  const table = uniqueName()
  await sql.query(`create table ${table} (n serial, v ${type})`)
  const column = (await readTable(sql, table)).columns.get('v')

  /** Replaces the table's rows with `values`, and returns `expression` for each of them. */
  async function write(values, expression = 'v::text') {
    await sql.query(`truncate ${table} restart identity`)
    const rows = values.map((value) => [null, column.check(value)])
    await sql.query(
      `insert into ${table} (v) select ${column.cast('u.c0')} from unnest($1::${column.wire.name}[]) as u(c0)`,
      [encodeArray(column.wire, rows, 1)],
    )
    return (await sql.query(`select ${expression} as result from ${table} order by n`)).rows.map(
      (row) => row.result,
    )
  }

  function accepts(value) {
    try {
      column.check(value)
      return true
    } catch (error) {
      if (error.code !== 'VALUE_REFUSED') throw error
      return false
    }
  }

  return { table, column, write, accepts }
}
