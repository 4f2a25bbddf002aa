import type { ColumnType } from './column-type.ts'
import { wrongKind } from './refusal.ts'

/** `bytea`. The cell is a string with one character per byte. Text is refused: its encoding is unknown. */
export const BYTEA: ColumnType = {
  check(value) {
    if (!(value instanceof Uint8Array)) throw wrongKind(value, 'a Buffer or a Uint8Array')
    return Buffer.from(value.buffer, value.byteOffset, value.length).toString('latin1')
  },
  comparesExactly: true,
  wire: {
    name: 'bytea',
    oid: 17,
    size: (cell: string) => cell.length,
    write: (cell: string, buffer, _view, at) => at + buffer.write(cell, at, 'latin1'),
  },
  literal: (cell: string) => `\\x${Buffer.from(cell, 'latin1').toString('hex')}`,
}
