/** The days of twenty years. */
const KEPT = 8000
const MAX_LENGTH = 40
/** After a whole fill with fewer hits than that, so many cells go by unremembered. */
const REST = 20 * KEPT

/** Dates and flags repeat down a column. Times do not, and remembering them would cost more than reading them. */
export function remembering<T>(read: (cell: string) => T): (cell: string) => T {
  const known = new Map<string, T>()
  let hits = 0
  let resting = 0
  return (cell) => {
    if (resting > 0) {
      resting--
      return read(cell)
    }
    const found = known.get(cell)
    if (found !== undefined) {
      hits++
      return found
    }
    if (cell.length > MAX_LENGTH) return read(cell)
    if (known.size === KEPT) {
      resting = hits < KEPT ? REST : 0
      hits = 0
      known.clear()
    }
    // A copy, since a cell and what is made of it are views of its whole chunk.
    const copy = Buffer.from(cell, 'utf16le').toString('utf16le')
    const value = read(copy)
    known.set(copy, value)
    return value
  }
}
