import type { ColumnType } from './column-type.ts'
import { wrongKind } from './refusal.ts'

/** `boolean`. The two words are accepted because keys arrive as text. */
export const BOOLEAN: ColumnType = {
  check(value) {
    if (typeof value === 'boolean') return value
    if (value === 'true' || value === 'false') return value === 'true'
    throw wrongKind(value, 'true or false')
  },
  comparesExactly: true,
  wire: {
    name: 'bool',
    oid: 16,
    size: () => 1,
    write(cell, buffer, _view, at) {
      buffer[at] = cell ? 1 : 0
      return at + 1
    },
  },
}
