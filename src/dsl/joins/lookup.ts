import { invalidTopology } from '../argument.ts'
import type { Place } from '../place.ts'
import type { FilterStep, MapStep } from '../stateless.ts'
import { type JoinCall, titleOf } from './join.ts'
import type { TableJoinStep } from './table-table.ts'

/** How a table's row is found by its key: in the store that has it, and through the steps since. */
export type Lookup =
  | { kind: 'store'; name: string; historyMs?: number | undefined }
  | { kind: 'step'; step: FilterStep | MapStep; from: Lookup }
  | { kind: 'join'; step: TableJoinStep }

export function lookupOf(table: Place, join: JoinCall): Lookup {
  const refuse = (why: string): never => {
    const way = 'Keep its rows with .toStream().toTable(name) first'
    throw invalidTopology(`${titleOf(join)} cannot look rows up in a table ${why}. ${way}`)
  }
  const { step, from } = table.last ?? {}
  switch (step?.kind) {
    case 'table':
      return { kind: 'store', name: step.name, historyMs: step.historyMs }
    case 'aggregate':
    case 'count':
    case 'reduce':
    case 'aggregateChanges':
    case 'foreignKeyJoin':
      return { kind: 'store', name: step.name }
    case 'tableJoin':
      return { kind: 'join', step }
    case 'filter':
    case 'mapValues':
      if ((step.kind === 'filter' ? step.predicate : step.map).length > 2) {
        refuse(`whose ${step.kind} takes meta, which is not stored`)
      }
      return { kind: 'step', step, from: lookupOf(from!, join) }
    default:
      return refuse('that forgets them, as windows and suppress do')
  }
}

/** The shortest history that is kept of the table's rows, if any is. */
export function historyOf(lookup: Lookup): number {
  if (lookup.kind === 'store') return lookup.historyMs ?? Infinity
  if (lookup.kind === 'step') return historyOf(lookup.from)
  return Math.min(...lookup.step.sides.map(historyOf))
}
