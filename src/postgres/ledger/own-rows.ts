import type { Cell } from '../column.ts'
import { BOOLEAN } from '../columns/boolean.ts'
import { encodeArray, int64Wire, TEXT_WIRE, type Wire } from '../columns/wire.ts'
import type { Statement } from '../pipeline.ts'

type OwnCell = string | number | boolean | Buffer | null

const BYTES_WIRE = {
  name: 'bytea',
  oid: 17,
  size: (cell: Buffer): number => cell.length,
  write: (cell: Buffer, buffer: Buffer, _view: DataView, at: number): number => at + cell.copy(buffer, at),
} as unknown as Wire

export const WIRES = {
  text: TEXT_WIRE,
  integer: int64Wire('int8', 20),
  bytes: BYTES_WIRE,
  boolean: BOOLEAN.wire,
}

/** Makes the statement that inserts an application's rows into one of the ledger's own tables. */
export function ownInsert(
  table: string,
  columns: Record<string, Wire>,
): (application: string, rows: OwnCell[][]) => Statement {
  const wires = Object.values(columns)
  const names = Object.keys(columns).map((name) => `"${name}"`)
  const arrays = wires.map((wire, index) => `unnest($${index + 2}::${wire.name}[])`)
  const text = `insert into millrace.${table} (application, ${names.join(', ')}) select $1, ${arrays.join(', ')}`
  return (application, rows) => {
    const scratch = wires.map((wire, index) => encodeArray(wire, rows as Cell[][], index))
    return { text, keepsPlan: true, parameters: [application, ...scratch], scratch }
  }
}
