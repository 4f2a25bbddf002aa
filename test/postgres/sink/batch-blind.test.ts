import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { customStep, insertStep, upsertStep } from '../../../src/dsl/sinks.ts'
import { sinkRig } from './rig.ts'

const RUNS = 25
const SCHEMA = `
  create table items (run int, id text, version int, a int default 7 check (a >= 0), b text not null,
    primary key (run, id));
  create table log (seq serial, run int, a int check (a >= 0));
  create table sums (run int primary key, total int not null)`

/** A record with `a` of -1 is bad. Only a new row needs `b`. */
const change = fc.record(
  {
    id: fc.constantFrom('x', 'y', 'z'),
    event: fc.nat(25),
    version: fc.nat(12),
    kind: fc.constantFrom('write', 'write', 'write', 'write', 'delete', 'tombstone'),
    a: fc.oneof({ weight: 6, arbitrary: fc.nat(9) }, { weight: 1, arbitrary: fc.constant(-1) }),
    b: fc.string({ maxLength: 3 }),
  },
  { requiredKeys: ['id', 'event', 'version', 'kind'] },
)

/** What the manual says of one record at a time, in plain code. */
function model(changes, { isVersioned, isOnce }) {
  const [items, left, seen, dead] = [new Map(), new Map(), new Set(), []]
  const counts = { written: 0, stale: 0, duplicate: 0 }
  const apply = ({ run, id, version, kind, a, b }) => {
    const [key, row] = [`${run} ${id}`, items.get(`${run} ${id}`)]
    const gone = left.get(key) ?? -1
    if (kind !== 'write') {
      if (isVersioned && kind === 'delete' && (version <= gone || row?.version > version)) return 'stale'
      if (isVersioned) left.set(key, Math.max(gone, kind === 'delete' ? version : (row?.version ?? -1)))
      items.delete(key)
      return 'written'
    }
    const isStale = isVersioned && (version <= gone || version <= row?.version)
    // The server checks the constraints of a whole row before it meets the stored one.
    const isChecked = !isStale || (b !== undefined && version > gone)
    if (isChecked && (a < 0 || (b ?? row?.b) === undefined)) return 'dead'
    if (isStale) return 'stale'
    items.set(key, { run, id, version, a: a ?? row?.a ?? 7, b: b ?? row.b })
    return 'written'
  }
  for (const each of changes) {
    const event = isOnce && each.kind !== 'tombstone' ? `${each.run} ${each.event}` : undefined
    const outcome = event && seen.has(event) ? 'duplicate' : apply(each)
    if (outcome === 'dead') dead.push(each.offset)
    else counts[outcome]++
    if (event && outcome !== 'dead') seen.add(event)
  }
  const rows = [...items.values()].sort((p, q) => p.run - q.run || (p.id < q.id ? -1 : 1))
  return { rows: rows.map(Object.values), dead, counts, seen: [...seen].sort() }
}

/** Many short histories, each on keys and ids of its own, taking turns. */
async function histories(seed: number) {
  const runs = await fc.sample(fc.array(change, { minLength: 24, maxLength: 24 }), { seed, numRuns: RUNS })
  const turns = runs[0].flatMap((_, turn) => runs.map((history, run) => ({ ...history[turn], run })))
  return turns.map((each, offset) => ({ ...each, offset }))
}

/** Cuts changes into commits of these sizes, and each commit into tasks that keep a history together. */
async function commitAll(rig, steps, changes, sizes, traced) {
  const dead = []
  for (let at = 0, turn = 0; at < changes.length; turn++) {
    const batch = changes.slice(at, at + sizes[turn % sizes.length])
    at += batch.length
    const tasks = [...Map.groupBy(batch, ({ run }) => run % 2).values()].map((some) => ({
      steps,
      records: some.map((each) => [each, each.kind === 'tombstone' ? null : each, each.offset]),
    }))
    dead.push(...(await rig.commit(tasks, { traced })))
  }
  return dead.map(({ offset }) => offset)
}

const once = { name: 'events', id: ({ run, event }) => `${run} ${event}` }

function itemSteps({ isVersioned, isOnce }) {
  const options = {
    key: ({ run, id }) => ({ run, id }),
    row: ({ version, a, b }) => ({ version, a, b }),
    version: isVersioned ? 'version' : undefined,
    once: isOnce ? once : undefined,
  }
  // A step with `deleted` skips tombstones, so another takes those.
  return [
    { ...upsertStep('items', { ...options, deleted: ({ kind }) => kind === 'delete' }), only: Boolean },
    { ...upsertStep('items', options), only: (value) => value === null },
  ].map((step, index) => (index === 0 ? step : { ...step, once: undefined }))
}

test.each([
  { isVersioned: true, isOnce: true },
  { isVersioned: true, isOnce: false },
  { isVersioned: false, isOnce: true },
  { isVersioned: false, isOnce: false },
])('batches of any size leave what one record at a time leaves: %o', async (guards) => {
  const rig = await sinkRig(SCHEMA)
  const all = await histories(1)
  const { dead } = model(all, guards)
  expect(dead.length).toBeGreaterThan(30)
  // Merging may hide a bad row that a later one supersedes, so merged batches get only the good ones.
  const good = all.filter(({ offset }) => !dead.includes(offset))
  const cases = [
    [all, [1, 3, 40], true],
    [all, [all.length], true],
    [good, [2, 60, 150], false],
    [good, [good.length], false],
  ] as const
  for (const [changes, sizes, traced] of cases) {
    await rig.rows('truncate items, millrace.once, millrace.deleted_keys, millrace.accounts')
    const expected = model(changes, guards)
    expect(await commitAll(rig, itemSteps(guards), changes, sizes, traced)).toEqual(expected.dead)
    expect(await rig.rows('select * from items order by 1, 2')).toEqual(expected.rows)
    expect((await rig.rows('select id from millrace.once order by 1')).flat()).toEqual(expected.seen)

    const { emitted, merged = 0, ...outcomes } = (await rig.accounts())['upsert public.items']
    expect(emitted).toBe(changes.length)
    expect(Object.values(outcomes).reduce((sum, count) => sum + count, merged)).toBe(emitted)
    expect(merged > 0).toBe(!traced)
    const counts = { stale: 0, duplicate: 0, ...outcomes }
    if (traced) expect(counts).toEqual({ ...expected.counts, dead: expected.dead.length })
    else expect(counts.duplicate).toBe(expected.counts.duplicate)
  }
})

test('inserts and custom sinks leave the same rows and dead letters at any batch size', async () => {
  const rig = await sinkRig(SCHEMA)
  const changes = (await histories(2)).filter(({ kind, a }) => kind === 'write' && a !== undefined)
  const [seen, kept, dead] = [new Set(), [], []]
  for (const each of changes) {
    if (seen.has(once.id(each))) continue
    if (each.a < 0) dead.push(each.offset)
    else kept.push(each) && seen.add(once.id(each))
  }
  expect(Math.min(dead.length, changes.length - kept.length - dead.length)).toBeGreaterThan(20)
  const write = (sql, records) =>
    sql.query('insert into log (run, a) select * from unnest($1::int[], $2::int[])', [
      records.map(({ value }) => value.run),
      records.map(({ value }) => value.a),
    ])
  for (const step of [
    insertStep('log', { once, row: ({ run, a }) => ({ run, a }) }, false),
    customStep('log', { once, write }, false),
  ]) {
    for (const sizes of [[1, 2, 30], [changes.length]]) {
      await rig.rows('truncate log, millrace.once')
      expect(await commitAll(rig, [step], changes, sizes, false)).toEqual(dead)
      expect(await rig.rows('select run, a from log order by run, seq')).toEqual(
        kept.toSorted((p, q) => p.run - q.run).map(({ run, a }) => [run, a]),
      )
    }
  }
})
