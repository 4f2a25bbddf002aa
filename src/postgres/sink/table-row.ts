import type { Row, SourceRecord } from '../../engine/ports/sink.ts'
import type { Cell } from '../column.ts'
import type { Shape } from './shape.ts'

export class TableRow implements Row {
  origin: SourceRecord | undefined = undefined
  readonly shape: Shape
  /** One for each column of the shape. */
  readonly cells: Cell[]
  /** The key's cells as one value. It is `null` in an insert. */
  readonly key: Cell

  constructor(shape: Shape, cells: Cell[], key: Cell) {
    this.shape = shape
    this.cells = cells
    this.key = key
  }

  get id(): unknown {
    return this.shape.isKeyExact ? this.key : undefined
  }
}

/** About how much heap the row takes. */
export function heapBytes({ cells }: TableRow): number {
  let bytes = 104 + 8 * cells.length
  for (const cell of cells) if (typeof cell === 'string') bytes += 16 + cell.length
  return bytes
}
