import type { Versioning } from '../state/versioning.ts'
import type { Fold } from './aggregates.ts'
import { requireCallback, requireOptions } from './argument.ts'
import type { Node, StoreSpec, TimeUse } from './graph.ts'
import type { Place } from './place.ts'
import type { Step } from './step.ts'
import { storeAt, timerStore, versioningOf } from './stored.ts'
import type { Windows } from './window-kinds.ts'

const HOUR_MS = 3_600_000
/** With three hours for a change of the clocks. */
const LONGEST_HOURS = { day: 24 + 3, week: 7 * 24 + 3, month: 31 * 24 + 3 }

/** A fold for each key and window. `next` gets every update. */
export interface WindowStep extends Omit<Fold, 'kind'>, Node {
  kind: 'window'
  windows: Windows
  /** Joins the totals of two sessions. */
  merge: Fold['add'] | undefined
  /** A window is closed once event time is this far past its end. */
  closesAfterMs: number
  branches: [finals: Step[], late: Step[]]
  /** It waits if the topology uses the finals. */
  time: TimeUse
}

/** How a windowed step keeps its totals. */
export type WindowStoreOptions = Partial<Versioning>

export function windowStep(
  place: Place,
  windows: Windows,
  fold: Fold,
  merge: unknown,
  options: WindowStoreOptions,
): WindowStep {
  const { name, kind } = fold
  if (windows.kind === 'session') requireCallback(merge, `the merger of ${name}, which joins two sessions,`)
  requireOptions(options, ['version', 'migrate'], `the windowed ${kind} ${name}`)
  const totals = storeAt(place, name, `${kind} in ${meaningOf(windows)}`, versioningOf(name, options))
  const stores: StoreSpec[] = [
    { ...totals, isOrdered: true },
    { name: `${name}:horizon`, kind: 'horizon', keyFormat: 'none' },
  ]
  if (windows.kind === 'sliding' || windows.kind === 'session') {
    stores.push(timerStore(`${name}:open`), timerStore(`${name}:closed`))
  }
  return {
    ...fold,
    kind: 'window',
    windows,
    merge: merge as WindowStep['merge'],
    closesAfterMs: reachOf(windows) + windows.graceMs + place.traits.delayMs,
    stores,
    time: { waits: false, spanMs: 0 },
    branches: [[], []],
    next: [],
  }
}

/** How far past its own time a final result may be sent. */
export function finalDelayOf({ windows, closesAfterMs }: WindowStep): number {
  if (windows.kind === 'session') return closesAfterMs
  return (
    closesAfterMs + (windows.kind === 'calendar' ? LONGEST_HOURS[windows.unit] * HOUR_MS : windows.sizeMs)
  )
}

/** From a window's end to the first time that cannot belong to it. */
function reachOf(windows: Windows): number {
  if (windows.kind === 'session') return windows.gapMs + 1
  return windows.kind === 'sliding' ? 1 : 0
}

/** This is stored in the plan, so its wording is permanent. */
function meaningOf(windows: Windows): string {
  switch (windows.kind) {
    case 'hopping':
      return `windows of ${windows.sizeMs} ms every ${windows.advanceMs} ms`
    case 'calendar':
      return `${windows.unit === 'week' ? `weeks from ${windows.weekStart}` : `${windows.unit}s`} of ${windows.zone}`
    case 'sliding':
      return `sliding windows of ${windows.sizeMs} ms`
    case 'session':
      return `sessions with a gap of ${windows.gapMs} ms`
  }
}
