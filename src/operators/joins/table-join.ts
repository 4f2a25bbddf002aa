import type { TableJoinStep } from '../../dsl/joins/table-table.ts'
import { keyText } from '../../state/key.ts'
import type { Context, Forward } from '../context.ts'
import { readRow, rowJoiner } from './read-row.ts'

/** Both rows come from their stores, so a result is what a lookup gives, whatever a callback did to the update. */
export function tableJoin(node: TableJoinStep, context: Context, forward: Forward): Forward[] {
  const { type, sides, hasSharedInput } = node
  const [readLeft, readRight] = [readRow(sides[0], context), readRow(sides[1], context)]
  const join = rowJoiner(node, context)
  // Without the other row there was no result to change, unless that row has gone in this same unit.
  const isMoot = (other: unknown, update: unknown): boolean =>
    other === null && !(hasSharedInput && update === null)
  const onLeft: Forward = (update, key, meta) => {
    const id = keyText(key)
    // The row that has just been written comes first, since the cache is still at it.
    const left = readLeft(id, key)
    const right = readRight(id, key)
    if (type !== 'join' || !isMoot(right, update)) forward(join(left, right, key), key, meta)
  }
  const onRight: Forward = (update, key, meta) => {
    const id = keyText(key)
    const right = readRight(id, key)
    const left = readLeft(id, key)
    if (type === 'outerJoin' || !isMoot(left, update)) forward(join(left, right, key), key, meta)
  }
  return [onLeft, onRight]
}
