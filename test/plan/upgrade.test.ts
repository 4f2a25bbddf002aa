import { describe, expect, test } from 'vitest'
import { bytes, json, nullable, text, topology } from '../../src/index.ts'
import { splitStages } from '../../src/plan/stages.ts'
import { upgradePlan } from '../../src/plan/upgrade.ts'

function deploy(stored, define, partitions = 2) {
  const graph = topology('shop', define)
  return upgradePlan(stored, {
    stages: splitStages(graph),
    retired: graph.retired,
    partitions: () => partitions,
  })
}

const read = (t, topic = 'orders', key = text()) => t.stream(topic, { key, value: json() })
const count = (stream, name = 'counts') => stream.groupByKey().count(name)
const EMPTY = Object.freeze({ stages: [], retired: [] })
const first = deploy(EMPTY, (t) => count(read(t)))
const storeIds = (stage) => Object.fromEntries(stage.stores.map(({ name, id }) => [name, id]))

describe('allowed', () => {
  test('stateless steps, sinks and value formats leave the plan as it is', () => {
    const plan = deploy(first, (t) => {
      const orders = t.stream('orders', { key: nullable(text()), value: bytes() })
      count(orders.filter(Boolean).mapValues(String)).upsert('counts', { key: 'id', row: Object })
      orders.insert('log', { row: Object })
    })
    expect(plan).toEqual(first)
  })

  test('a new store gets a new id wherever it is declared, and shuts older code out', () => {
    const [stage] = deploy(first, (t) => count(count(read(t), 'earlier').toStream())).stages
    expect(storeIds(stage)).toEqual({ counts: 1, earlier: 2 })
    expect(stage.revision).toBeGreaterThan(first.stages[0].revision)
  })

  test('a source keeps its stage while it is away, and when it returns', () => {
    const both = (t) => [read(t, 'notes'), count(read(t))]
    const added = deploy(first, both)
    expect(added.stages).toMatchObject([first.stages[0], { id: 2, topics: ['notes'] }])
    const removed = deploy(added, (t) => count(read(t)))
    expect(removed).toEqual(added)
    expect(deploy(removed, both)).toEqual(added)
  })

  test('only a stage without state follows a topic that has grown', () => {
    const both = (t) => [count(read(t)), read(t, 'notes')]
    expect(deploy(deploy(first, both), both, 5).stages.map((stage) => stage.partitions)).toEqual([2, 5])
  })

  test('a retired name that never had state is harmless', () => {
    expect(deploy(EMPTY, (t) => [t.retire('old'), count(read(t))])).toEqual(first)
  })
})

describe('refused', () => {
  const gone = 'no step is named counts any more. Put the step or its name back, or add'
  const was = 'counts was count over orders with text keys and is now'
  test.each([
    [gone, (t) => read(t)],
    [gone, (t, name) => count(read(t), `${name}2`)],
    [gone, (t) => read(t, 'notes')],
    [`${was} aggregate over orders`, (t, name) => read(t).groupByKey().aggregate(name, Number, Number)],
    [`${was} count over sales`, (t, name) => count(read(t, 'sales'), name)],
    [`${was} count over orders with json keys`, (t, name) => count(read(t, 'orders', json()), name)],
  ])('%s (%#), and the way forward works', (difference, define) => {
    const refused = () => deploy(first, (t) => define(t, 'counts'))
    expect(refused).toThrow(expect.objectContaining({ code: 'PLAN_CONFLICT' }))
    expect(refused).toThrow(difference)
    expect(refused).toThrow(
      "add t.retire('counts') to give its state up, or rebuild under a new application id",
    )

    const plan = deploy(first, (t) => [t.retire('counts'), define(t, 'renamed')])
    expect(plan.retired).toMatchObject([{ name: 'counts', id: 1 }])
    expect(plan.stages.flatMap((stage) => stage.stores).map((store) => store.id)).not.toContain(1)
    expect(plan.stages[0].revision).toBeGreaterThan(first.stages[0].revision)
    expect(deploy(plan, (t) => define(t, 'renamed'))).toEqual(plan)
  })

  test('a retired name never returns', () => {
    const retired = deploy(first, (t) => [t.retire('counts'), read(t)])
    expect(() => deploy(retired, (t) => count(read(t)))).toThrow('was retired. Give the step a new name')
  })

  test('every difference is named at once', () => {
    const two = deploy(first, (t) => count(count(read(t)).toStream(), 'more'))
    expect(() => deploy(two, (t) => read(t))).toThrow(/named counts .* Also, no step is named more/)
  })
})
