import type { Meta } from '../../dsl/graph.ts'
import { titleOf } from '../../dsl/joins/join.ts'
import type { Lookup } from '../../dsl/joins/lookup.ts'
import type { TableJoinStep } from '../../dsl/joins/table-table.ts'
import { MillraceError } from '../../error.ts'
import type { Context } from '../context.ts'
import { returned, settled } from '../result.ts'
import type { Trace } from '../trace.ts'
import { Versions } from '../versioned-store.ts'

/**
 * Gives a copy of a table's row, or `null`. `id` is the key's text. With `asOf`, a table that has a history
 * is read as of that unit's time, and gives `undefined` if that is too long ago.
 */
export type ReadRow = (id: string, key: unknown, asOf?: Trace) => unknown

/** For a callback that takes `meta` without declaring it, and would otherwise get that of another record. */
const NO_META = new Proxy({} as Meta, {
  get() {
    const way = 'keep its result with .toStream().toTable(name) before the join'
    throw new MillraceError(
      'META_NOT_STORED',
      `a callback of a joined table reads meta, which is not stored: ${way}`,
    )
  },
})

export function readRow(lookup: Lookup, context: Context): ReadRow {
  if (lookup.kind === 'join') return readJoined(lookup.step, context)
  if (lookup.kind === 'store') return readStored(lookup, context)
  const { step } = lookup
  const read = readRow(lookup.from, context)
  return (id, key, asOf) => {
    const value = read(id, key, asOf)
    if (value === null || value === undefined) return value
    context.step = step.kind
    if (step.kind === 'filter') return settled(step.predicate(value, key, NO_META), step.kind) ? value : null
    return returned(step.map(value, key, NO_META), step.kind)
  }
}

/** Gives the row that a join of two tables has for these two, or `null`. */
export function rowJoiner(
  node: TableJoinStep,
  context: Context,
): (left: unknown, right: unknown, key: unknown) => unknown {
  const { type, joiner } = node
  const step = titleOf(node)
  return (left, right, key) => {
    if (left === null ? right === null || type !== 'outerJoin' : right === null && type === 'join')
      return null
    context.step = step
    return returned(joiner(left, right, key), step)
  }
}

function readJoined(node: TableJoinStep, context: Context): ReadRow {
  const [readLeft, readRight] = [readRow(node.sides[0], context), readRow(node.sides[1], context)]
  const join = rowJoiner(node, context)
  return (id, key, asOf) => {
    const left = readLeft(id, key, asOf)
    const right = readRight(id, key, asOf)
    return left === undefined || right === undefined ? undefined : join(left, right, key)
  }
}

function readStored({ name, historyMs }: Lookup & { kind: 'store' }, context: Context): ReadRow {
  const store = context.store(name)
  // A table that once had a history may still hold deletions.
  if (historyMs === undefined) return (id) => store.get(id) ?? null
  const versions = new Versions(context, name, historyMs)
  return (id, _, asOf) => (asOf === undefined ? versions.get(id) : versions.asOf(id, asOf.time, asOf.seen))
}
