import type { Cell } from '../column.ts'
import type { Filled } from './column-type.ts'

/** The element type of an array parameter, and its binary form. */
export interface Wire {
  readonly name: string
  readonly oid: number
  /** No fewer bytes than `write` takes. */
  size(cell: Filled): number
  /** Writes the cell at `at` and returns where it ends. `view` covers the same bytes as `buffer`. */
  write(cell: Filled, buffer: Buffer, view: DataView, at: number): number
}

export const ARRAY_HEADER_BYTES = 20
/** The length of an element that is NULL. */
export const NULL = -1

/** Writes a cell's length and its bytes, and returns where they end. */
export function writeElement(wire: Wire, cell: Cell, buffer: Buffer, view: DataView, at: number): number {
  const start = at + 4
  const end = cell === null ? start : wire.write(cell, buffer, view, start)
  // V8 inlines no DataView call that has a conditional among its arguments.
  const length = cell === null ? NULL : end - start
  view.setInt32(at, length)
  return end
}

/** Starts a one-dimensional array of `length` elements. The server ignores the flag for NULLs. */
export function writeArrayHeader(buffer: Buffer, wire: Wire, length: number): number {
  const header = { dimensions: 1, flags: 0, oid: wire.oid, length, lowerBound: 1 }
  return Object.values(header).reduce((at, field) => buffer.writeInt32BE(field, at), 0)
}

/** Encodes the cell at `index` of every row as a one-dimensional array in Postgres's binary format. */
export function encodeArray(wire: Wire, rows: readonly (readonly Cell[])[], index: number): Buffer {
  let size = ARRAY_HEADER_BYTES + 4 * rows.length
  for (const row of rows) {
    const cell = row[index] as Cell
    if (cell !== null) size += wire.size(cell)
  }

  const buffer = Buffer.allocUnsafe(size)
  const view = new DataView(buffer.buffer, buffer.byteOffset, size)
  let at = writeArrayHeader(buffer, wire, rows.length)
  for (const row of rows) at = writeElement(wire, row[index] as Cell, buffer, view, at)
  return buffer.subarray(0, at)
}

/** A type that is sent as a 64-bit integer. Its cells are safe integers or bigints. */
export function int64Wire(name: string, oid: number): Wire {
  return { name, oid, size: () => 8, write: writeInt64 }
}

function writeInt64(cell: Filled, _buffer: Buffer, view: DataView, at: number): number {
  if (typeof cell === 'number') {
    const high = cell === (cell | 0) ? cell >> 31 : Math.floor(cell / 2 ** 32)
    view.setInt32(at, high)
    view.setInt32(at + 4, cell | 0)
  } else {
    view.setBigInt64(at, cell as bigint)
  }
  return at + 8
}

/** Up to this length, a loop copies ASCII faster than a call into the runtime. */
const SHORT_TEXT = 24

/** For every type whose cells are strings that the server parses. */
export const TEXT_WIRE: Wire = {
  name: 'text',
  oid: 25,
  size: (cell: string) => (cell.length <= SHORT_TEXT ? 3 * cell.length : Buffer.byteLength(cell)),
  write(cell: string, buffer, _view, at) {
    if (cell.length > SHORT_TEXT) return at + buffer.write(cell, at)
    for (let i = 0; i < cell.length; i++) {
      const code = cell.charCodeAt(i)
      if (code > 0x7f) return at + buffer.write(cell, at)
      buffer[at + i] = code
    }
    return at + cell.length
  },
}
