import type { ColumnType } from './column-type.ts'
import { Refusal, wrongKind } from './refusal.ts'

const CANONICAL = /^[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}$/
const GROUPS = /^([0-9a-f]{8})-?([0-9a-f]{4})-?([0-9a-f]{4})-?([0-9a-f]{4})-?([0-9a-f]{12})$/i
const HYPHEN = 0x2d

/** `uuid`. The cell is its lower-case text. */
export const UUID: ColumnType = {
  check(value) {
    if (typeof value !== 'string') throw wrongKind(value, 'a UUID as text')
    if (CANONICAL.test(value)) return value
    const groups = GROUPS.exec(value.startsWith('{') && value.endsWith('}') ? value.slice(1, -1) : value)
    if (!groups) throw new Refusal('the text is not a UUID')
    return groups.slice(1).join('-').toLowerCase()
  },
  comparesExactly: true,
  wire: {
    name: 'uuid',
    oid: 2950,
    size: () => 16,
    write(cell: string, buffer, _view, start) {
      let at = start
      for (let i = 0; i < cell.length; i += 2) {
        if (cell.charCodeAt(i) === HYPHEN) i++
        buffer[at++] = (hexDigit(cell.charCodeAt(i)) << 4) | hexDigit(cell.charCodeAt(i + 1))
      }
      return at
    },
  },
}

/** Letters have bit 6 set, and their low four bits count from one. */
function hexDigit(code: number): number {
  return (code & 0xf) + 9 * (code >> 6)
}
