import { expect, test } from 'vitest'
import { json, topology } from '../../src/index.ts'
import { testDriver } from '../../src/testing/index.ts'
import { Random } from '../simulation/world/random.ts'
import { application, record } from './application.ts'

const TABLES = ['plain', 'versioned', 'dated', 'deduped', 'appended']

test("the test driver's tables end as those in Postgres do", async () => {
  const columns = 'a int, b int, version bigint, at timestamptz'
  const create = (table) =>
    `create table ${table} (id text ${table === 'appended' ? '' : 'primary key'}, ${columns});`
  const app = await application(TABLES.map(create).join(''))
  const define = (t) => {
    const updates = t.stream(app.topic, { value: json() })
    const row = ({ a, b, version }) => ({ a, b, version, at: new Date(version) })
    const deleted = (update) => update.deleted
    const once = (name) => ({ name, id: (update) => update.event })
    updates.upsert('plain', { key: 'id', row, deleted })
    updates.upsert('versioned', { key: 'id', row, deleted, version: 'version' })
    updates.upsert('dated', { key: 'id', row, version: 'at' })
    updates.upsert('deduped', { key: 'id', row, deleted, version: 'version', once: once('upserts') })
    updates.insert('appended', { row: (update, id) => ({ id, ...row(update) }), once: once('inserts') })
  }
  const random = new Random(1)
  const records = Array.from({ length: 1200 }, (_, index) => {
    const update = {
      [random.pick(['a', 'b'])]: index,
      version: random.integer(8, 12),
      event: random.integer(1, 2000),
    }
    return {
      key: `k${random.integer(100, 399)}`,
      value: random.chance(0.1) ? null : { ...update, deleted: random.chance(0.2) },
    }
  })
  await app.send(records.map(({ key, value }) => record(key, value)))
  await app.drain(define)
  await using driver = await testDriver(topology(app.id, define))
  await driver.send(app.topic, records)

  for (const table of TABLES) {
    const real = await app.rows(`select id, a, b, version::int from ${table}`)
    const fake = driver.rows(table).map(({ id, a = null, b = null, version }) => [id, a, b, version])
    expect(real.length, table).toBeGreaterThan(100)
    expect(fake.sort(), table).toEqual(real.sort())
  }
})
