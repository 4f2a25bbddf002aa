import type { StoreSpec, Topology } from '../dsl/graph.ts'
import type { WindowStep } from '../dsl/window-step.ts'
import { MillraceError } from '../error.ts'
import { calendarGrid } from '../operators/windows/calendar-grid.ts'
import { startOf } from '../operators/windows/entry.ts'
import { type Grid, hoppingGrid } from '../operators/windows/grid.ts'
import { type Stage, splitStages } from '../plan/stages.ts'
import { keyOf, readKeyPart, readTimePart, TIME_PART_LENGTH } from '../state/key-parts.ts'
import type { WindowBounds } from './query.ts'

/** How the keys of a store are made from a user's key. */
export interface Layout {
  /** `whole` is the key's text. `last` has a window's end before that. `first` is the key's part, and then more. */
  keyAt: 'whole' | 'last' | 'first'
  /** `stamp` is the time that was put with the value. */
  windowOf?: (text: string, stamp: number) => WindowBounds
}

/** A store that holds users' values, and so can be queried. */
export interface QueryableStore extends Layout {
  spec: StoreSpec
  stage: Stage
}

const BY_KEY = /^(table|(table )?(aggregate|count|reduce)|process|(key-value|versioned) store)$/

export function queryableStores(topology: Topology): QueryableStore[] {
  return splitStages(topology).flatMap((stage) =>
    stage.stores.flatMap((spec) => {
      const layout = layoutOf(spec, stage)
      return layout ? { ...layout, spec, stage } : []
    }),
  )
}

export function findStore(stores: QueryableStore[], name: string): QueryableStore {
  const store = stores.find(({ spec }) => spec.name === name)
  if (store !== undefined) return store
  const known = stores.map(({ spec }) => spec.name).join(', ') || 'none'
  throw new MillraceError('STORE_UNKNOWN', `the topology has no store ${name} to query. It has: ${known}`)
}

export function userKeyOf({ keyAt }: Layout, text: string): unknown {
  if (keyAt === 'first') return readKeyPart(text, 0).key
  return keyOf(keyAt === 'last' ? text.slice(TIME_PART_LENGTH) : text)
}

function layoutOf({ name, kind }: StoreSpec, { steps }: Stage): Layout | undefined {
  const window = steps.find((step): step is WindowStep => step.kind === 'window' && step.name === name)
  if (window !== undefined) return windowLayout(window)
  if (kind === 'window store')
    return { keyAt: 'first', windowOf: (text) => ({ start: startOf(text), end: startOf(text) }) }
  if (kind === 'session store') {
    const windowOf = (text: string): WindowBounds => ({
      start: startOf(text),
      end: readTimePart(text, text.length - 2 * TIME_PART_LENGTH),
    })
    return { keyAt: 'first', windowOf }
  }
  return BY_KEY.test(kind) ? { keyAt: 'whole' } : undefined
}

function windowLayout({ windows }: WindowStep): Layout {
  switch (windows.kind) {
    case 'hopping':
      return gridLayout(hoppingGrid(windows))
    case 'calendar':
      return gridLayout(calendarGrid(windows))
    case 'sliding':
      return {
        keyAt: 'first',
        windowOf: (text) => ({ start: startOf(text), end: startOf(text) + windows.sizeMs }),
      }
    case 'session':
      return { keyAt: 'first', windowOf: (text, end) => ({ start: startOf(text), end }) }
  }
}

function gridLayout(grid: Grid): Layout {
  const windowOf = (text: string): WindowBounds => {
    const end = readTimePart(text, 0)
    return { start: grid.startOf(grid.firstAt(end - 1)), end }
  }
  return { keyAt: 'last', windowOf }
}
