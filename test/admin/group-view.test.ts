import { expect, test } from 'vitest'
import { groupView } from '../../src/admin/group-view.ts'
import { json, topology } from '../../src/index.ts'
import { describeTopology } from '../../src/plan/describe.ts'
import { demandOf } from '../../src/report/demand.ts'

const graph = describeTopology(
  topology('risk', (t) => {
    t.stream('orders', { value: json() })
      .mapAsync('score', async (order) => order, { concurrency: 4 })
      .insert('scores', { row: (score) => score })
  }),
)

function report(slot, [state, bottleneck], tasks, lanes = []) {
  return {
    host: 'a',
    slot,
    condition: { state, bottleneck, cause: 'the service is slow' },
    tasks: tasks.map(([partition, lag, isClaimed]) => ({
      task: `1-${partition}`,
      stage: 'orders',
      partition,
      status: 'running',
      isClaimed,
      inputs: [{ topic: 'orders', lag, oldestAgeMs: lag, retentionLeftMs: null }],
    })),
    rates: { arrived: {}, committed: { orders: 10 }, written: { 'insert public.scores': 4 }, published: {} },
    commitMs: null,
    spool: { bytes: 0 },
    hotKeys: [],
    calls: [{ name: 'score', inFlight: 4, waiting: 1, oldestAgeMs: slot, longestLanes: lanes }],
  }
}

test('the gravest worker marks the bottleneck, and neither a stale report nor a moving task counts twice', () => {
  const well = report(
    0,
    ['healthy', 'source'],
    [
      [0, 5, true],
      [1, 900, false],
    ],
  )
  const slowed = report(1, ['slowed', 'service'], [[1, 70, true]], [{ key: 'k', length: 3 }])
  const view = groupView(graph, [well, slowed], [report(2, ['halted', 'sink'], [[2, 1000, true]])], 0)
  expect(view).toMatchObject({ sentence: 'Slowed, as the service is slow.', now: { lag: 75, committed: 20 } })
  expect(view.nodes.filter(({ isBottleneck }) => isBottleneck).map(({ name }) => name)).toEqual(['score'])
  expect(view.nodes.find(({ role }) => role === 'sink').rate).toBe(8)
  expect(view.workers.map(({ isStale }) => isStale)).toEqual([false, false, true])
  expect(view.calls).toEqual([
    { name: 'score', inFlight: 8, waiting: 2, oldestAgeMs: 1, lanes: [{ key: 'k', length: 3 }] },
  ])
})

test('more workers are wanted only where processing is the limit and tasks can move', () => {
  const wanted = (state, bottleneck, busy, tasks) => demandOf({ state, bottleneck }, busy, tasks)
  expect(wanted('healthy', 'processing', 1, 8)).toBe(2)
  expect(wanted('healthy', 'processing', 1, 1)).toBe(1)
  expect(wanted('healthy', 'sink', 0.9, 8)).toBe(1)
  expect(wanted('paused', 'sink', 0, 8)).toBe(1)
  expect(wanted('halted', 'processing', 1, 8)).toBe(1)
  expect(wanted('healthy', 'source', 0.35, 8)).toBe(0.5)
})
