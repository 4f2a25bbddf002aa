import type { TableStep } from '../../dsl/sinks.ts'
import { Trouble } from '../../error.ts'
import type { Table } from '../catalog.ts'
import type { Column } from '../column.ts'
import { quoteName } from '../quote.ts'

/** Throws unless the steps can write the table, and says what would mend it. */
export function checkTable(table: Table, steps: TableStep[]): void {
  const upserts = steps.filter((step) => step.kind === 'upsert')
  if (upserts.length > 0 && upserts.length < steps.length) {
    const message = `${table.name} is written by both insert and upsert, which have no order between them. Use one`
    throw new Trouble('SINKS_CONFLICT', message)
  }
  if (upserts.some(({ version }) => version !== upserts[0]!.version)) {
    const message = `the upserts into ${table.name} differ in their version, so an older row could replace a newer. Give all the same`
    throw new Trouble('SINKS_CONFLICT', message)
  }
  const needed: (keyof Table['can'])[] = upserts.length > 0 ? ['select', 'insert', 'update'] : ['insert']
  if (upserts.some(({ deleted }) => deleted !== undefined)) needed.push('delete')
  const missing = needed.filter((privilege) => !table.can[privilege])
  if (missing.length > 0) {
    const message = `a grant on ${table.name} is missing. As its owner, run: grant ${missing.join(', ')} on ${table.name} to ${table.role}`
    throw new Trouble('GRANT_MISSING', message)
  }
  let key: Column[] | undefined
  for (const step of upserts) {
    if (typeof step.key !== 'function') key = keyColumns(table, [step.key].flat(), key)
    if (step.version !== undefined) columnOf(table, step.version)
  }
  for (const name of steps.flatMap(({ stripNul = [] }) => stripNul)) columnOf(table, name)
}

/** The columns of an upsert's key, in one fixed order. `earlier` is the key of other rows for this table. */
export function keyColumns(table: Table, names: readonly string[], earlier: Column[] | undefined): Column[] {
  const columns = names.toSorted().map((name) => columnOf(table, name))
  const list = (key: Column[]): string => key.map((column) => quoteName(column.name)).join(', ')
  if (earlier !== undefined && list(earlier) !== list(columns)) {
    const message = `${table.name} is upserted by (${list(earlier)}) and by (${list(columns)}). Use one key`
    throw new Trouble('SINKS_CONFLICT', message)
  }
  if (
    !table.uniqueKeys.some((key) => key.length === names.length && key.every((name) => names.includes(name)))
  ) {
    const message = `${table.name} has no unique index for its upsert. Run: create unique index on ${table.name} (${list(columns)})`
    throw new Trouble('INDEX_MISSING', message)
  }
  return columns
}

/** A missing column is trouble with the table: the task waits, and goes on once it has been added. */
export function columnOf(table: Table, name: string): Column {
  const column = table.columns.get(name)
  if (column !== undefined) return column
  const has = [...table.columns.keys()].join(', ')
  const shown = name.slice(0, 64)
  const add = `alter table ${table.name} add column ${quoteName(shown.replace(/\p{Cc}/gu, ' '))} <type>`
  const message = `table ${table.name} has no column ${JSON.stringify(shown)}; it has ${has}. Mend the topology, or run: ${add}`
  throw new Trouble('COLUMN_MISSING', message)
}
