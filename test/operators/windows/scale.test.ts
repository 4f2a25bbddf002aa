import { afterEach, expect, test, vi } from 'vitest'
import { session, sliding, tumbling } from '../../../src/index.ts'
import { Cache } from '../../../src/state/cache.ts'
import { KeyIndex } from '../../../src/state/key-index.ts'
import { MemoryLedger } from '../../../src/testing/edges/memory-ledger.ts'
import { testDriver } from '../../../src/testing/index.ts'
import { at, counting, finals } from './rig.ts'

afterEach(() => vi.restoreAllMocks())

test('windows that close together drain across commits', async () => {
  const app = counting(tumbling('1s', { grace: '0ms' }), finals)
  await using driver = await testDriver(app, { settings: { batchSize: 500 } })
  await driver.send('in', Array.from({ length: 5000 }, (_, key) => at(`k${key}`, 0)).flat())
  const commit = vi.spyOn(MemoryLedger.prototype, 'commit')
  await driver.send('in', at('last', 1000))
  expect(driver.rows('out')).toHaveLength(5000)
  expect(commit.mock.calls.length).toBeGreaterThanOrEqual(10)
  expect(driver.store('counts').size).toBe(1)
})

test.each([tumbling, sliding, session])(
  'a record costs as many lookups among many windows as among ten: %o',
  async (kind) => {
    const lookups = async (windows) => {
      await using driver = await testDriver(counting(kind('10ms', { grace: '1d' })))
      await driver.send('in', at('a', ...Array.from({ length: windows }, (_, n) => 100 * n)))
      const spies = [
        vi.spyOn(Cache.prototype, 'get'),
        vi.spyOn(KeyIndex.prototype, 'first'),
        vi.spyOn(KeyIndex.prototype, 'last'),
      ]
      await driver.send('in', at('a', 50 * windows + 1))
      const counts = spies.map((spy) => spy.mock.calls.length)
      vi.restoreAllMocks()
      return counts
    }
    const few = await lookups(10)
    expect(few[0]).toBeGreaterThan(0)
    expect(await lookups(5000)).toEqual(few)
  },
)
