import type { SplitStep } from '../dsl/stateless.ts'
import type { Context, Forward } from './context.ts'
import { settled } from './result.ts'

export function split(
  { tests, nullable }: SplitStep,
  context: Context,
  branches: Forward[],
  rest: Forward,
): Forward {
  const all = [...branches, rest]
  return (value, key, meta) => {
    // Any branch may hold the row that a tombstone deletes.
    if (value === null && !nullable) {
      for (const branch of all) branch(null, key, meta)
      return
    }
    context.step = 'split'
    let index = 0
    while (index < tests.length && !settled(tests[index]!(value, key, meta), 'split')) index++
    all[index]!(value, key, meta)
  }
}
