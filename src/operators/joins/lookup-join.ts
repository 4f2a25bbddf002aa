import { titleOf } from '../../dsl/joins/join.ts'
import type { LookupJoinStep } from '../../dsl/joins/stream-table.ts'
import { keyText } from '../../state/key.ts'
import { type Context, type Forward, LATE } from '../context.ts'
import { requireKey, returned, settled } from '../result.ts'
import { readRow } from './read-row.ts'

/** Joins a stream with a table or a global table. */
export function lookupJoin(node: LookupJoinStep, context: Context, forward: Forward): Forward[] {
  const { joiner, on } = node
  const step = titleOf(node)
  const isInner = node.type === 'join'
  const read = readRow(node.table, context)
  const onRecord: Forward = (value, key, meta) => {
    if (value === null) return
    context.step = step
    if (isInner && on === undefined) requireKey(key, step)
    const wanted = on === undefined ? key : (settled(on(value, key, meta), step) ?? null)
    const row = wanted === null ? null : read(keyText(wanted), wanted, meta)
    context.step = step
    if (row === undefined) {
      const times = `the record's time is ${meta.time}, and event time had reached ${meta.seen}`
      context.refuse({ code: LATE, message: `${times}: the table no longer has its row. Raise the history` })
    } else if (row !== null || !isInner) {
      forward(returned(joiner(value, row, key, meta), step), key, meta)
    }
  }
  return [onRecord, () => {}]
}
