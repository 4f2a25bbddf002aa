import { expect, test } from 'vitest'
import { json, keyValueStore, topology, windowStore } from '../../src/index.ts'
import { testDriver } from '../../src/testing/index.ts'

const app = (stores, retired = []) =>
  topology('app', (t) => {
    for (const name of retired) t.retire(name)
    t.stream('in', { value: json() }).process('watch', { stores, onRecord() {} })
  })

test("a processor's store is not renamed or removed until it is retired", async () => {
  const [before, after] = [{ seen: windowStore({ keep: '1d' }) }, { ids: keyValueStore() }]
  await using driver = await testDriver(app(before))
  await expect(driver.restart({ topology: app(after) })).rejects.toThrow("t.retire('watch:seen')")
  await driver.restart({ topology: app(after, ['watch:seen']) })
  await driver.restart({ topology: app(after) })
  await expect(driver.restart({ topology: app({ ...before, ...after }) })).rejects.toThrow('was retired')
})
