import type { ColumnType } from './column-type.ts'
import { Refusal, wrongKind } from './refusal.ts'
import { TEXT_WIRE } from './wire.ts'

const MAX_DIMENSIONS = 6
const RAGGED = new Refusal('nested arrays must all have the same length and depth, and none may be empty')

/**
 * An array of `element`. The cell is an array literal. Nested arrays are further dimensions, unless the
 * element type takes arrays itself, as `jsonb` does.
 */
export function arrayType(element: ColumnType, delimiter: string, elementTakesArrays: boolean): ColumnType {
  const literal = element.literal ?? String

  function check(value: unknown): string {
    if (!Array.isArray(value)) throw wrongKind(value, 'an array')
    return print(value, elementTakesArrays ? [value.length] : dimensionsOf(value), 0)
  }

  function print(array: unknown, lengths: number[], depth: number): string {
    if (!Array.isArray(array) || array.length !== lengths[depth]) throw RAGGED
    const innermost = depth === lengths.length - 1
    const items: string[] = []
    for (const item of array) items.push(innermost ? printElement(item) : print(item, lengths, depth + 1))
    return `{${items.join(delimiter)}}`
  }

  function printElement(value: unknown): string {
    if (value === null) return 'NULL'
    if (Array.isArray(value) && !elementTakesArrays) throw RAGGED
    try {
      return `"${literal(element.check(value)).replace(/["\\]/g, '\\$&')}"`
    } catch (error) {
      throw error instanceof Refusal ? new Refusal(`for one element, ${error.reason}`) : error
    }
  }

  return {
    check,
    comparesExactly: element.comparesExactly,
    wire: TEXT_WIRE,
    via: element.via && `${element.via}[]`,
  }
}

function dimensionsOf(array: unknown[]): number[] {
  const lengths = [array.length]
  for (let inner = array[0]; Array.isArray(inner); inner = inner[0]) {
    if (inner.length === 0) throw RAGGED
    if (lengths.push(inner.length) > MAX_DIMENSIONS) {
      throw new Refusal(`it has more than ${MAX_DIMENSIONS} dimensions`)
    }
  }
  return lengths
}
