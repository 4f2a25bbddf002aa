import type { Column } from '../column.ts'
import { quoteName } from '../quote.ts'

// Each column is one array, so any number of rows takes the same parameters. No key may be there twice.

function given(columns: Column[]): string {
  // In a select list the arrays are walked in step. In FROM they would be stored first, and might spill.
  const arrays = columns.map((column, index) => `unnest($${index + 1}::${column.wire.name}[]) as c${index}`)
  return `(select ${arrays.join(', ')}) as given`
}

function names(columns: Column[]): string[] {
  return columns.map((column) => quoteName(column.name))
}

/** An upsert, or with no key an insert. The key's arrays come first. */
export function writeText(table: string, key: Column[], others: Column[]): string {
  const columns = [...key, ...others]
  const values = columns.map((column, index) => column.cast(`given.c${index}`))
  const insert = `insert into ${table} as stored (${names(columns).join(', ')}) select ${values.join(', ')} from ${given(columns)}`
  if (key.length === 0) return insert
  const updates = names(others).map((name) => `${name} = excluded.${name}`)
  const onConflict = updates.length === 0 ? 'nothing' : `update set ${updates.join(', ')}`
  return `${insert} on conflict (${names(key).join(', ')}) do ${onConflict}`
}

export function deleteText(table: string, key: Column[]): string {
  // A domain over an enum has no `=` with its base type, so both sides are cast.
  const matches = key.map(
    (column, index) =>
      `${column.cast(`stored.${quoteName(column.name)}`)} = ${column.cast(`given.c${index}`)}`,
  )
  return `delete from ${table} as stored using ${given(key)} where ${matches.join(' and ')}`
}
