import * as fc from 'fast-check'
import { expect, test, vi } from 'vitest'
import { Cache } from '../../src/state/cache.ts'
import { emptyFolder, MemoryDisk } from '../../src/state/memory-disk.ts'
import { MARKER, withFreshDisk } from './fresh-disk.ts'
import { bytesText, spanOf, textOf } from './runs.ts'

const access = fc.tuple(
  fc.constantFrom(1, 2),
  fc.nat(),
  fc.option(fc.oneof(bytesText, fc.constant('')), { freq: 3 }),
)
const unit = fc.record({ accesses: fc.array(access, { maxLength: 5 }), isKept: fc.boolean() })
const batch = fc.record({ units: fc.array(unit, { maxLength: 6 }), ages: fc.boolean() })

test('reads give the last kept write, while the disk is a batch behind', async () => {
  const keys = fc.array(bytesText, { minLength: 1, maxLength: 8 })
  const property = fc.asyncProperty(keys, fc.array(batch, { minLength: 4 }), (keys, batches) =>
    withFreshDisk((disk) => {
      const cache = new Cache(disk)
      let kept = new Map()
      let inFlight = Buffer.alloc(0)
      for (const { units, ages } of batches) {
        for (const { accesses, isKept } of units) {
          const running = new Map(kept)
          for (const [store, pick, value] of accesses) {
            const key = keys[pick % keys.length]
            const [prefix, rest] = [key.slice(0, 1), key.slice(1)]
            if (![...running].some(([each, value]) => each.startsWith(store + prefix) && value !== ''))
              cache.begin(store, prefix)
            if (value === null) {
              const read = cache[pick % 3 === 0 ? 'peek' : 'get'](store, rest, prefix)
              expect(textOf(read)).toBe(running.get(store + key) ?? '')
            } else {
              cache.put(store, rest, spanOf(value), prefix)
              running.set(store + key, value)
            }
          }
          if (isKept) kept = running
          cache[isKept ? 'keep' : 'undo']()
          cache.purge(1)
        }
        disk.write(inFlight, MARKER, false)
        inFlight = cache.drain()
        if (ages) cache.age()
      }
      disk.write(inFlight, MARKER, false)
      for (const each of [cache, new Cache(disk)]) {
        for (const store of [1, 2])
          for (const key of keys) expect(textOf(each.get(store, key))).toBe(kept.get(store + key) ?? '')
      }
    }),
  )
  await fc.assert(property, { seed: 1, numRuns: 200 })
})

test('prefixes that come and go do not pile up in a cache that never fills', () => {
  const cache = new Cache(new MemoryDisk(emptyFolder()))
  for (let window = 0; window < 20_000; window++) cache.begin(1, `${window}:`)
  const missesOf = (prefix) => {
    cache.get(1, 'key', prefix)
    return cache.takeCounts().misses
  }
  expect([missesOf('0:'), missesOf('19999:')]).toEqual([1, 0])
})

test('a key above all of its store on the disk needs no lookup there, also once the cache has aged', () => {
  const disk = new MemoryDisk(emptyFolder())
  const cache = new Cache(disk)
  const get = vi.spyOn(disk, 'get')
  const read = (key) => {
    get.mockClear()
    return [textOf(cache.get(1, key)), get.mock.calls.length]
  }
  expect(read('m')).toEqual(['', 0])
  cache.put(1, 'm', spanOf('kept'))
  cache.put(2, 'z', spanOf('another store'))
  cache.keep()
  disk.write(cache.drain(), MARKER, false)
  cache.age()
  cache.age()
  expect(['a', 'm', 'n'].map(read)).toEqual([
    ['', 1],
    ['kept', 1],
    ['', 0],
  ])
})
