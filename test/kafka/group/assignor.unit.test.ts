import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { assign, type Member } from '../../../src/kafka/group/assignor.ts'

const stagesOf = (counts: number[]) =>
  counts.map((partitions, id) => ({ id, partitions, topics: [`t${id}`] }))
const tasksOf = (stages) =>
  stages.flatMap(({ id, partitions }) => Array.from({ length: partitions }, (_, p) => `${id}-${p}`))
const member = (id: string, stages, claims = {}): Member => ({
  id,
  stages,
  running: [],
  onDisk: [],
  onlyCopies: [],
  assigned: [],
  ...claims,
})
const spread = (counts: number[]) => Math.max(...counts) - Math.min(...counts)
const squares = (counts: number[]) => counts.reduce((sum, count) => sum + count * count, 0)
const inStage = (tasks: string[], id: number) => tasks.filter((task) => task.startsWith(`${id}-`)).length

/** Groups in which each task has one runner or none. Unless `alike`, members lack stages or partitions. */
function groups({ members, stages, partitions, alike }) {
  return fc.gen().map((g) => {
    const counts = g(fc.array, fc.integer({ min: 1, max: partitions }), { minLength: 1, maxLength: stages })
    const all = stagesOf(counts)
    const size = g(fc.integer, { min: 1, max: members })
    const runners = new Map(tasksOf(all).map((task) => [task, g(fc.nat, size)]))
    return Array.from({ length: size }, (_, i) => {
      const own = alike ? all : g(fc.subarray, all)
      const offered = own.map((stage) =>
        alike === undefined ? { ...stage, partitions: g(fc.nat, stage.partitions) } : stage,
      )
      const running = tasksOf(all).filter((task) => runners.get(task) === i)
      return member(`m${i}`, offered, { running, onDisk: g(fc.subarray, tasksOf(all)) })
    })
  })
}

test('each task goes to exactly one member that can run it, whatever the order of members', async () => {
  const property = fc.property(
    groups({ members: 6, stages: 4, partitions: 12, alike: undefined }),
    (members) => {
      const result = assign(members)
      const offered = new Set(members.flatMap(({ stages }) => tasksOf(stages)))
      expect([...result.values()].flat().sort()).toEqual([...offered].sort())
      for (const { id, stages } of members)
        expect(tasksOf(stages)).toEqual(expect.arrayContaining(result.get(id)))
      expect(assign(members.toReversed())).toEqual(result)
    },
  )
  await fc.assert(property, { seed: 1, numRuns: 200 })
})

test('members with the same stages differ by at most one task, overall and in each stage', async () => {
  const property = fc.property(groups({ members: 9, stages: 5, partitions: 20, alike: true }), (members) => {
    const shares = [...assign(members).values()]
    expect(spread(shares.map((tasks) => tasks.length))).toBeLessThanOrEqual(1)
    for (const { id } of members[0].stages) {
      expect(spread(shares.map((tasks) => inStage(tasks, id)))).toBeLessThanOrEqual(1)
    }
  })
  await fc.assert(property, { seed: 2, numRuns: 200 })
})

test.each([true, false])(
  'no assignment is more even, or as even with fewer moves (alike: %s)',
  async (alike) => {
    const property = fc.property(groups({ members: 3, stages: 3, partitions: 3, alike }), (members) => {
      const score = (shares: string[][]) => {
        const perStage = shares.flatMap((tasks) => [0, 1, 2].map((id) => inStage(tasks, id)))
        const kept = shares.flatMap((tasks, i) => tasks.filter((task) => members[i].running.includes(task)))
        return squares(shares.map((tasks) => tasks.length)) * 1e4 + squares(perStage) * 100 - kept.length
      }
      const able = members.map(({ stages }) => tasksOf(stages))
      const best = ([task, ...rest]: string[], shares: string[][]) =>
        task === undefined
          ? score(shares)
          : Math.min(
              ...able.map((own, i) =>
                own.includes(task) ? best(rest, shares.with(i, [...shares[i], task])) : Infinity,
              ),
            )
      expect(score([...assign(members).values()])).toBe(
        best(
          [...new Set(able.flat())],
          members.map(() => []),
        ),
      )
    })
    await fc.assert(property, { seed: 3, numRuns: 100 })
  },
)

test('an assignment stands when it is running, and is found again from disks alone', async () => {
  const property = fc.property(
    groups({ members: 6, stages: 4, partitions: 12, alike: undefined }),
    (members) => {
      const first = assign(members)
      expect(assign(members.map((m) => ({ ...m, running: first.get(m.id) })))).toEqual(first)
      expect(assign(members.map((m) => ({ ...m, running: [], onDisk: first.get(m.id) })))).toEqual(first)
    },
  )
  await fc.assert(property, { seed: 4, numRuns: 200 })
})

test('a member that comes back takes the tasks on its disk', () => {
  const stages = stagesOf([6])
  const result = assign([
    member('a', stages, { running: tasksOf(stages) }),
    member('b', stages, { onDisk: ['0-1', '0-3', '0-5'] }),
  ])
  expect(result.get('b')).toEqual(['0-1', '0-3', '0-5'])
})

test('of two that claim to run a task, the one that was last given it keeps it', () => {
  const stages = stagesOf([2])
  const result = assign([
    member('a', stages, { running: ['0-0'] }),
    member('b', stages, { running: ['0-0'], assigned: ['0-0'] }),
  ])
  expect(result.get('b')).toEqual(['0-0'])
})

test('a member that joins fifty with 5,100 tasks takes its hundred, and nothing else moves', () => {
  const stages = stagesOf(Array(10).fill(510))
  const fifty = Array.from({ length: 50 }, (_, i) => member(`m${i}`, stages))
  const before = assign(fifty)
  const after = assign([...fifty.map((m) => ({ ...m, running: before.get(m.id) })), member('new', stages)])
  expect(after.get('new')).toHaveLength(100)
  for (const { id } of fifty) expect(before.get(id)).toEqual(expect.arrayContaining(after.get(id)))
})

test('a task goes to a member that has the only copy of its input, and the rest is balanced around that', async () => {
  const stages = stagesOf([6])
  const running = { running: tasksOf(stages) }
  const lopsided = assign([
    member('a', stages, running),
    member('b', stages, { onlyCopies: tasksOf(stages).slice(1) }),
  ])
  expect(lopsided.get('a')).toEqual(['0-0'])
  const even = assign([member('a', stages, running), member('b', stages, { onlyCopies: ['0-4', '0-5'] })])
  expect(even.get('b')).toEqual(expect.arrayContaining(['0-4', '0-5']))
  expect(even.get('b')).toHaveLength(3)

  const property = fc.property(
    groups({ members: 5, stages: 3, partitions: 6, alike: undefined }),
    fc.gen(),
    (group, g) => {
      const members = group.map((m) => ({ ...m, onlyCopies: g(fc.subarray, tasksOf(stagesOf([6, 6, 6]))) }))
      const result = assign(members)
      const offered = new Set(members.flatMap((m) => tasksOf(m.stages)))
      expect([...result.values()].flat().sort()).toEqual([...offered].sort())
      for (const task of offered) {
        const able = members.filter((m) => tasksOf(m.stages).includes(task))
        const holders = able.filter((m) => m.onlyCopies.includes(task))
        expect((holders.length > 0 ? holders : able).some((m) => result.get(m.id).includes(task))).toBe(true)
      }
    },
  )
  await fc.assert(property, { seed: 1, numRuns: 200 })
})
