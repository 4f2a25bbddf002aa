import { printState } from '../../queries/print-state.ts'
import type { StateEntry } from '../../queries/query.ts'
import { plain } from '../output.ts'

export function entryLine({ key, window, value, task }: StateEntry): string {
  const bounds = window ? `  ${new Date(window.start).toJSON()} to ${new Date(window.end).toJSON()}` : ''
  return plain(`${printState(key)}${bounds}  ${printState(value)}  (task ${task})`)
}
