import { expect, test } from 'vitest'
import { Goal } from '../../src/engine/goal.ts'
import { NO_COMMIT } from '../../src/state/commit-id.ts'

test('a run ends although live input never leaves all tasks settled at one moment', async () => {
  const plan = { id: 1, partitions: 2, stores: [] }
  const stage = { name: 'in', plan, inputs: [], sinks: [], steps: [], destinations: new Map() }
  const host = {
    roster: { hasJoined: true, tenures: new Map() },
    clock: { now: () => 0 },
    pools: {},
    loop: { tasks: [] },
    ledger: { holds: async () => [] },
  }
  const goal = new Goal({ stages: [stage], extents: new Map() }, host, {})
  const look = (...settled) =>
    goal.look(
      settled.map((isSettled, partition) => ({
        task: `1-${partition}`,
        commit: NO_COMMIT,
        schedule: { isSettled, tickets: {} },
      })),
    )
  expect(await look(true, false)).toBeUndefined()
  expect(await look(false, false)).toBeUndefined()
  expect(await look(false, true)).toEqual({ halt: undefined })
})
