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

describe('stages with several topics', () => {
  const counts = { orders: 4, refunds: 4, notes: 6 }
  const plan = (define, stored = EMPTY) => {
    const graph = topology('shop', define)
    return upgradePlan(stored, {
      stages: splitStages(graph),
      retired: graph.retired,
      partitions: (topic) => counts[topic],
    })
  }
  const layout = ({ stages }) =>
    stages.map(({ topics, partitions }) => `${topics.join('+')}: ${partitions}`).sort()
  const both = (t, other) => read(t).merge(read(t, other))
  const regrouped = (t) => read(t).groupBy('by', String)

  test('a repartition takes the count of the topics that it meets, or else of those that feed it', () => {
    expect(layout(plan((t) => count(read(t).merge(read(t, 'notes').repartition('n')))))).toEqual([
      'notes: 6',
      'orders+shop-n-repartition: 4',
    ])
    expect(layout(plan((t) => count(both(t, 'notes').selectKey(String))))).toEqual([
      'orders+notes: 6',
      'shop-counts-repartition: 6',
    ])
    expect(layout(plan((t) => count(read(t).repartition('r', { partitions: 9 }))))).toEqual([
      'orders: 4',
      'shop-r-repartition: 9',
    ])
  })

  test('state over topics with different counts is refused, also when it is added later', () => {
    const refusal = expect.objectContaining({
      code: 'NOT_COPARTITIONED',
      message: expect.stringContaining('.repartition(name)'),
    })
    expect(() => plan((t) => count(both(t, 'notes')))).toThrow(refusal)
    expect(() =>
      plan(
        (t) => count(both(t, 'notes')),
        plan((t) => both(t, 'notes').peek(String)),
      ),
    ).toThrow(refusal)
    expect(() =>
      plan(
        (t) => count(both(t, 'notes')),
        plan((t) => count(read(t))),
      ),
    ).toThrow(refusal)
  })

  test('a stage may gain a topic and keep its state, which shuts older code out', () => {
    const before = plan((t) => count(read(t)))
    const [stage] = plan((t) => count(both(t, 'refunds')), before).stages
    expect(stage).toMatchObject({
      topics: ['orders', 'refunds'],
      stores: before.stages[0].stores,
      revision: before.stages[0].revision + 1,
    })
  })

  test('a time to live may come and go', () => {
    const counted = (options) => (t) => read(t).groupByKey().count('counts', options)
    const kept = plan(counted({ ttl: '1d' }), plan(counted({})))
    expect(plan(counted({}), kept)).toEqual(kept)
  })

  test.each([
    ['read by separate tasks', (t) => [read(t), read(t, 'refunds')], (t) => both(t, 'refunds').peek(String)],
    ['no longer meet', (t) => both(t, 'refunds').peek(String), (t) => [read(t), read(t, 'refunds')]],
    [
      "may hold records. Put the step back, or add t.retire('r')",
      (t) => read(t).repartition('r'),
      (t) => read(t),
    ],
    [
      'has 4 partitions and now asks for 8',
      (t) => read(t).repartition('r'),
      (t) => read(t).repartition('r', { partitions: 8 }),
    ],
    [
      'is now count over shop-counts-repartition',
      (t) => count(read(t)),
      (t) => count(read(t).selectKey(String)),
    ],
    [
      'holds only keys',
      (t) => regrouped(t).count('n'),
      (t) => [regrouped(t)].map((by) => [by.count('n'), by.reduce('m', Number)]),
    ],
  ])('refused: %s', (message, before, after) => {
    expect(() => plan(after, plan(before))).toThrow(message)
  })

  test('a repartition that is retired leaves the plan', () => {
    const after = plan(
      (t) => [t.retire('r'), read(t)],
      plan((t) => read(t).repartition('r')),
    )
    expect(after.stages.flatMap((stage) => stage.repartitions ?? [])).toEqual([])
  })
})
