import { JOINS } from '../jobs/joins.ts'
import type { Options } from '../options.ts'
import { race } from '../race.ts'

/** A scenario for each join. */
export const JOIN_SCENARIOS: Record<string, (options: Options) => Promise<void>> = Object.fromEntries(
  Object.entries(JOINS).map(([name, job]) => [
    name,
    async (options: Options) => {
      const records = options.records ?? (name === 'stream-stream' ? 4e6 : 10e6)
      for (const keys of options.keys ?? [100_000]) await race(options, job, { keys, records })
    },
  ]),
)
