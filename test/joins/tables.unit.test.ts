import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { int32 } from '../../src/index.ts'
import { app, codes, finalRows, pair, range, records, start, value, values } from './rig.ts'

const KEYS = [...'abcdef']
const key = fc.constantFrom(...KEYS)
const row = fc.option(fc.record({ n: fc.nat(9), ref: fc.option(key, { freq: 5 }) }), { freq: 4 })
const update = fc.tuple(fc.constantFrom('l', 'r'), key, row, fc.nat(50))
const rounds = fc.array(fc.array(update, { maxLength: 15, size: 'max' }), { minLength: 1, maxLength: 4 })

/** The same operations on final rows, as SQL has them. */
class Rows {
  constructor(entries) {
    this.rows = new Map([...entries].filter(([, value]) => value !== null))
  }
  mapValues = (map) => new Rows([...this.rows].map(([key, value]) => [key, map(value, key)]))
  filter = (test) => this.mapValues((value) => (test(value) ? value : null))
  toStream = () => ({ toTable: () => this })
  leftJoin = (_, other, joiner, { on = (_, key) => key } = {}) =>
    this.mapValues((left, key) => joiner(left, other.rows.get(on(left, key)) ?? null))
  join = (name, other, joiner, options) =>
    this.leftJoin(name, other, (left, right) => right && joiner(left, right), options)
  outerJoin = (name, other, joiner) =>
    new Rows([
      ...other.mapValues((right) => joiner(null, right)).rows,
      ...this.leftJoin(name, other, joiner).rows,
    ])
}

const both = (left, right) => ({ left, right })
const byRef = { on: ({ ref }) => ref }
const isEven = ({ n }) => n % 2 === 0
const SHAPES = {
  inner: (l, r) => l.join('j', r, both),
  left: (l, r) => l.leftJoin('j', r.filter(isEven), both),
  outer: (l, r) => l.filter(isEven).outerJoin('j', r, both),
  self: (l) => l.join('j', l, both),
  diamond: (l) =>
    l.filter(isEven).join(
      'j',
      l.filter(({ n }) => n < 5),
      both,
    ),
  'diamond with a copy': (l) => l.toStream().toTable('copy').join('j', l, both),
  'joins of joins': (l, r) => l.outerJoin('a', r, both).join('j', r.leftJoin('b', l, both), both),
  'foreign key': (l, r) => l.join('j', r.filter(isEven), both, byRef),
  'left foreign key': (l, r) => l.filter(isEven).leftJoin('j', r, both, byRef),
  'foreign key to itself': (l) => l.leftJoin('j', l, both, byRef),
  'foreign keys both ways': (l, r) =>
    l
      .join('a', r, both, byRef)
      .leftJoin('j', r.join('b', l, both, byRef), both, { on: ({ right }) => right.ref }),
  'foreign key, then by key': (l, r) => l.join('a', r, both, byRef).join('j', r, both),
}

test.each(Object.entries(SHAPES))('%s: the result is the join of the final rows', async (_, shape) => {
  const define = (t) => shape(t.table('l', { value }), t.table('r', { value }))
  const property = fc.asyncProperty(rounds, fc.integer({ min: 1, max: 6 }), async (rounds, batchSize) => {
    await using driver = await start(define, { partitions: 3, workers: 2, settings: { batchSize } })
    for (const round of rounds) {
      for (const [topic, key, value, time] of round) await driver.queue(topic, { key, value, time })
      await driver.settle()
    }
    const rowsOf = (side) =>
      new Rows(new Map(rounds.flat().flatMap(([topic, ...entry]) => (topic === side ? [entry] : []))))
    expect(finalRows(driver)).toEqual(Object.fromEntries(shape(rowsOf('l'), rowsOf('r')).rows))
    expect(codes(driver)).toEqual([])
  })
  await fc.assert(property, { seed: 1, numRuns: 10 })
})

test('a joiner that changes its arguments changes no row, also in a self-join', async () => {
  await using driver = await start((t) => {
    const table = t.table('l', { value })
    return table.join('j', table, (left, right) => [++left.n, --right.n])
  })
  await driver.send('l', records(['k', { n: 1 }]))
  expect(finalRows(driver)).toEqual({ k: [2, 0] })
  expect(driver.store('l').get('k')).toEqual({ n: 1 })
})

const byValue = (type) => (t) =>
  t.table('l', { value })[type]('j', t.table('r', { value }), ({ ref }, right) => pair(ref, right), byRef)

test.each([
  ['join', ['a+1', 'b+2', null, 'a+1', null]],
  ['leftJoin', ['null+null', 'a+1', 'b+2', 'null+null', 'a+1', 'none+null', null]],
])(
  'a foreign key that comes, changes and goes gives one result each time in a %s',
  async (type, expected) => {
    await using driver = await start(byValue(type), { partitions: { l: 2, r: 5 } })
    await driver.send('r', records(['a', 1], ['b', 2]))
    for (const ref of [null, 'a', 'b', null, 'a', 'none']) await driver.send('l', records(['k', { ref }]))
    await driver.send('l', records(['k', null]))
    await driver.send('r', records(['a', 3], ['b', 4], ['none', 5]))
    expect(values(driver)).toEqual(expected)
    for (const store of ['j', 'j:foreign-keys', 'j:subscribers']) expect(driver.store(store).size).toBe(0)
  },
)

test('an update reaches its subscribers a few in each unit, before the next update', async () => {
  await using driver = await start(byValue('join'), {
    partitions: { l: 3, r: 2 },
    settings: { batchSize: 4 },
  })
  await driver.send('l', records(...range(200).map((n) => [`k${n}`, { ref: 'a' }])))
  await driver.send('r', records(['a', 1, 7], ['a', 2, 8]))
  const byKey = Map.groupBy(driver.output('out'), ({ key }) => key)
  expect([...byKey.values()].map((all) => all.map(({ value, time }) => [value, time]))).toEqual(
    range(200).map(() => [
      ['a+1', 7],
      ['a+2', 8],
    ]),
  )
})

test('in a backlog, the updates of a row share a subscription, and one that fails holds none up', async () => {
  const define = (t) =>
    t
      .table('l', { value })
      .leftJoin('j', t.table('r', { key: int32(), value }), ({ n }, right) => pair(n, right), byRef)
  await using driver = await start(define, { partitions: { l: 1, r: 2 } })
  await driver.send('r', records([0, 'a'], [1, 'b']))
  await driver.send('l', records(['gone', { n: 0, ref: 0 }], ['once', { n: 0, ref: 0 }]))
  const early = [
    ['gone', { ref: 1 }],
    ['gone', null],
    ['once', { n: 1, ref: 1 }],
    ['bad', { ref: 'text' }],
  ]
  const backlog = range(6000).map((n) => [`k${n % 3}`, { n, ref: n % 2 }])
  await driver.send('l', records(...early, ...backlog, ['bad', { n: 2, ref: 1 }]))
  await driver.send('r', records([0, 'c']))
  expect(finalRows(driver)).toEqual({ once: '1+b', bad: '2+b', k0: '5997+b', k1: '5998+c', k2: '5999+b' })
  expect(codes(driver)).toHaveLength(1)
  expect(values(driver).length).toBeLessThan(2500)
  expect(driver.store('j:subscribers').size).toBe(5)
  expect([...driver.store('j:queue').keys()]).toEqual(['next', 'oldest'])
})

test('retiring a foreign-key join gives up its stores and its topics', async () => {
  await using driver = await start(byValue('join'))
  const without = (retires) =>
    app((t) => {
      if (retires) t.retire('j')
      t.table('r', { value })
      return t.table('l', { value })
    })
  await expect(driver.restart({ topology: without(false) })).rejects.toThrow("t.retire('j')")
  await driver.restart({ topology: without(true) })
})
