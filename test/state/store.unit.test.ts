import * as fc from 'fast-check'
import { expect, test, vi } from 'vitest'
import { Halt } from '../../src/error.ts'
import { Cache } from '../../src/state/cache.ts'
import { timePart } from '../../src/state/key-parts.ts'
import { NO_TIME, Store } from '../../src/state/store.ts'
import { checkVersioning, versioningOfPart } from '../../src/state/versioning.ts'
import { MARKER, withFreshDisk } from './fresh-disk.ts'

const ordered = (cache, id = 1) => new Store({ id, name: 'ordered', isOrdered: true }, cache)

// The long starts end on both sides of where LMDB stops sorting, and of where it starts to hash.
const starts = ['', '', 'k'.repeat(444), 'k'.repeat(476), 'k'.repeat(600), `${'€'.repeat(148)}a`]
const tail = fc.string({ unit: fc.constantFrom(...'\0kz€\uffff', '\ud800'), maxLength: 3 })
const key = fc.tuple(fc.constantFrom(...starts), tail).map((parts) => parts.join(''))
const verb = fc.constantFrom('put', 'put', 'put', 'delete', 'delete', 'first', 'last', 'keys', 'sweep')
const action = fc.tuple(verb, fc.constantFrom(0, 0, 0, 1), fc.nat(), fc.option(fc.nat(), { nil: undefined }))
const unit = fc.record({
  actions: fc.array(action, { maxLength: 5 }),
  isKept: fc.boolean(),
  confirms: fc.boolean(),
})
const batch = fc.record({ units: fc.array(unit, { maxLength: 5 }), ages: fc.boolean() })

function act(store, model, verb, from, to) {
  const expected = [...model].filter((key) => key >= from && (to === undefined || key < to)).sort()
  if (verb === 'first') expect(store.firstKey(from, to)).toBe(expected[0])
  else if (verb === 'last') expect(store.lastKey(from, to)).toBe(expected.at(-1))
  else if (verb === 'keys') expect([...store.keys(from, to)]).toEqual(expected)
  else if (verb === 'sweep') {
    for (const key of store.keys(from, to)) {
      expect(key).toBe(expected.shift())
      for (const gone of expected.splice(0, 1)) act(store, model, 'delete', gone)
    }
    expect(expected).toEqual([])
  } else {
    store.put(from, verb === 'put' ? 1 : null)
    model[verb === 'put' ? 'add' : 'delete'](from)
  }
}

test('scans see what a sorted set has, through undo, seals, confirms and ageing', async () => {
  const keys = fc.array(key, { minLength: 1, maxLength: 60, size: 'max' })
  const property = fc.asyncProperty(keys, fc.array(batch, { minLength: 6 }), (keys, batches) =>
    withFreshDisk((disk) => {
      const stored = keys.filter((_, i) => i % 3 > 0)
      const earlier = new Cache(disk)
      for (const store of [1, 2, 3].map((id) => ordered(earlier, id)))
        for (const key of stored) store.put(key, 1)
      disk.write(earlier.drain(), MARKER, false)

      const cache = new Cache(disk)
      const stores = [ordered(cache, 2), ordered(cache, 1)]
      const pick = (index) => (index === undefined ? undefined : keys[index % keys.length])
      let kept = [new Set(stored), new Set(stored)]
      let inFlight = Buffer.alloc(0)
      const confirm = () => {
        disk.write(inFlight, MARKER, false)
        inFlight = Buffer.alloc(0)
      }
      for (const { units, ages } of batches) {
        for (const { actions, isKept, confirms } of units) {
          const running = kept.map((model) => new Set(model))
          for (const [verb, store, from, to] of actions)
            act(stores[store], running[store], verb, pick(from), pick(to))
          if (isKept) kept = running
          cache[isKept ? 'keep' : 'undo']()
          if (confirms) confirm()
        }
        confirm()
        const { changedBytes } = cache
        inFlight = cache.drain()
        expect(inFlight.length).toBe(changedBytes)
        if (ages) cache.age()
      }
      act(stores[0], kept[0], 'keys', '')
      confirm()
      act(ordered(new Cache(disk), 2), kept[0], 'keys', '')
    }),
  )
  await fc.assert(property, { seed: 1, numRuns: 150 })
})

test('a queue reads each stored key once, however many are deleted and not yet on the disk', () =>
  withFreshDisk((disk) => {
    const count = 5000
    const earlier = new Cache(disk)
    const filled = ordered(earlier)
    for (let i = 0; i < count; i++) filled.put(timePart(i), i)
    disk.write(earlier.drain(), MARKER, false)

    const cache = new Cache(disk)
    const queue = ordered(cache)
    const walk = disk.walk.bind(disk)
    let visits = 0
    disk.walk = (from, to, isReverse, visit) => walk(from, to, isReverse, (key) => ++visits > 0 && visit(key))
    for (let i = 0; i < 3 * count; i++) {
      const head = queue.firstKey('', undefined)
      expect(head).toBe(timePart(i))
      queue.put(head, null)
      queue.put(timePart(count + i), i)
      cache.keep()
    }
    expect(visits).toBeLessThan(1.05 * count)
  }))

test('one look at an empty disk serves all later scans', () =>
  withFreshDisk((disk) => {
    const store = ordered(new Cache(disk))
    const walk = vi.spyOn(disk, 'walk')
    expect(store.firstKey('', undefined)).toBeUndefined()
    store.put('b', 1)
    expect([store.lastKey('a', 'c'), store.firstKey('c', 'd'), ...store.keys('b', 'c')]).toEqual([
      'b',
      undefined,
      'b',
    ])
    expect(walk.mock.calls.filter(([, , isReverse]) => !isReverse)).toHaveLength(1)
    // The other finds the store's highest key, for lookups.
    expect(walk).toHaveBeenCalledTimes(2)
  }))

test('a key that is put and deleted in one batch is drained only if it was there before', () =>
  withFreshDisk((disk) => {
    const cache = new Cache(disk)
    const store = ordered(cache)
    const flicker = () => {
      for (const value of [1, 'a long value that moves its entry', null]) store.put('a', value)
      return cache.drain().length
    }
    expect(flicker()).toBe(0)
    store.put('a', 1)
    cache.drain()
    expect(flicker()).toBeGreaterThan(0)
    expect(flicker()).toBe(0)
  }))

test('the order of keys counts as memory, until the cache ages', () =>
  withFreshDisk((disk) => {
    const [plain, sorted] = [new Cache(disk), new Cache(disk)]
    new Store({ id: 1, name: 'plain' }, plain).put('k'.repeat(1000), 1)
    ordered(sorted).put('k'.repeat(1000), 1)
    expect(sorted.bytes).toBeGreaterThan(plain.bytes + 1000)
    sorted.drain()
    sorted.age()
    expect(sorted.bytes).toBe(0)
  }))

test('a time is kept beside any value', () =>
  withFreshDisk((disk) => {
    const store = new Store({ id: 1, name: 'times' }, new Cache(disk))
    for (const [time, value] of [
      { a: 1 },
      { a: 2 },
      7,
      0.5,
      'x'.repeat(999),
      new Map([[1, 2]]),
      undefined,
    ].entries()) {
      store.put('k', value, -time - 1)
      expect([store.has('k'), store.timeOf('k'), store.get('k'), store.lastTime]).toEqual([
        true,
        -time - 1,
        value,
        -time - 1,
      ])
    }
    store.put('k', 1)
    expect([store.get('k'), store.lastTime]).toEqual([1, NO_TIME])
    store.put('k', null, 5)
    expect([store.has('k'), store.get('k'), store.lastTime]).toEqual([false, null, NO_TIME])
  }))

const migrate = { 2: ({ a }) => ({ a: a + 1 }), 3: ({ a }) => ({ a: a * 10 }) }
const versioned = (cache, versioning?) => new Store({ id: 1, name: 'totals', versioning }, cache)

test('a value is upgraded step by step, once, and earlier code then halts on it', () =>
  withFreshDisk((disk) => {
    const cache = new Cache(disk)
    const [first, second] = [versioned(cache), versioned(cache, { version: 2, migrate })]
    const third = versioned(cache, { version: 3, migrate })
    for (const time of [undefined, undefined, 5]) {
      first.put('k', { a: 1 }, time)
      expect([third.get('k'), third.lastTime]).toEqual([{ a: 20 }, time ?? NO_TIME])
      second.put('k', second.get('k'), time)
      third.put('k', third.get('k'), time)
      expect(third.get('k')).toEqual({ a: 20 })
      for (const store of [first, second]) expect(() => store.get('k')).toThrow(Halt)
    }
  }))

test('a part of a value can be migrated', () =>
  withFreshDisk((disk) => {
    const cache = new Cache(disk)
    versioned(cache).put('k', [{ a: 1 }, null])
    const versioning = versioningOfPart<unknown[]>({ version: 3, migrate }, (items, step) => items.map(step))
    expect(versioned(cache, versioning).get('k')).toEqual([{ a: 20 }, null])
  }))

test.each([
  ['it is missing', undefined],
  ['not iterable', ([first]) => first],
  ['it returned no value', () => null],
  ['it returned a promise', () => Promise.reject(new Error('late'))],
  ['state cannot hold a symbol', () => Symbol()],
])('a migration halts where %s', (reason, step) =>
  withFreshDisk((disk) => {
    const cache = new Cache(disk)
    versioned(cache).put('k', 1)
    const read = () => versioned(cache, { version: 2, migrate: { 2: step } }).get('k')
    expect(read).toThrow(Halt)
    expect(read).toThrow(new RegExp(`migrate\\[2\\] of store totals failed: .*${reason}`))
  }),
)

test('a versioning needs each step and no other', () => {
  const check = (version, migrate) => () => checkVersioning('totals', { version, migrate })
  expect(check(3, migrate)).not.toThrow()
  expect(check(4, migrate)).toThrow('needs migrate[4]')
  expect(check(2, { 1: migrate[2] })).toThrow('migrate[1] is never used')
  for (const version of [0, 1.5, 64]) expect(check(version, {})).toThrow('from 1 to 63')
})
