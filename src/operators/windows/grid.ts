import type { HoppingWindows } from '../../dsl/window-kinds.ts'

/** Windows whose bounds do not depend on the records. They are numbered in order of time, and exclude their ends. */
export interface Grid {
  /** The numbers of the first and the last window that have this time. */
  firstAt(time: number): number
  lastAt(time: number): number
  startOf(window: number): number
  endOf(window: number): number
}

export function hoppingGrid({ sizeMs, advanceMs }: HoppingWindows): Grid {
  return {
    firstAt: (time) => Math.floor((time - sizeMs) / advanceMs) + 1,
    lastAt: (time) => Math.floor(time / advanceMs),
    startOf: (window) => window * advanceMs,
    endOf: (window) => window * advanceMs + sizeMs,
  }
}
