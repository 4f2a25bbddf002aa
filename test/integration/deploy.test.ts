import { expect, test } from 'vitest'
import { json } from '../../src/index.ts'
import { eventually } from '../support/eventually.ts'
import { freshTopic } from '../support/shared-servers.ts'
import { application, record } from './application.ts'

test('each setup text runs once, also when workers start together, and a failing one leaves nothing', async () => {
  const app = await application('create table runs (seq serial, name text)')
  const run = (name) => `insert into runs (name) values ('${name}'); select pg_sleep(0.05)`
  const withSetup =
    (...texts) =>
    (t) => {
      for (const sql of texts) t.setup(sql)
      t.stream(app.topic, { value: json() })
    }
  const workers = [1, 2, 3].map(() => app.start(withSetup(run('a'), run('b'), run('a'))))
  await eventually(() => workers.every(({ lines }) => lines.includes('info: task claimed')))
  await Promise.all(workers.map((worker) => worker.stop()))

  await expect(app.drain(withSetup(run('a'), `${run('c')}; select nothing`))).rejects.toThrow(
    /cannot run setup 2 of .*column "nothing" does not exist/,
  )
  await app.drain(withSetup(run('d'), run('b')))
  expect((await app.rows('select name from runs order by seq')).flat()).toEqual(['a', 'b', 'd'])
})

test('state follows its name through deploys, and a source that returns goes on where it left off', async () => {
  const app = await application(
    'create table counts (id text primary key, old int, new int); create table log (n int)',
  )
  const notes = await freshTopic()
  const version =
    ({ names, retired = [], readsNotes = false }) =>
    (t) => {
      const grouped = t.stream(app.topic, { value: json() }).filter(Boolean).groupByKey()
      for (const name of names)
        grouped.count(name).upsert('counts', { key: 'id', row: (n) => ({ [name]: n }) })
      for (const name of retired) t.retire(name)
      if (readsNotes)
        t.stream(notes, { value: json(), from: 'earliest' }).insert('log', { row: (n) => ({ n }) })
    }
  let round = 0
  const deploy = async (shape) => {
    await Promise.all([app.send([record('k', 1)]), app.send([record('k', ++round)], notes)])
    await app.drain(version(shape))
    return (await app.rows('select old, new from counts'))[0]
  }
  expect(await deploy({ names: ['old'], readsNotes: true })).toEqual([1, null])
  expect(await deploy({ names: ['new', 'old'] })).toEqual([2, 1])
  await expect(deploy({ names: ['new'] })).rejects.toThrow("t.retire('old')")
  expect(await deploy({ names: ['new'], retired: ['old'] })).toEqual([2, 3])
  await expect(deploy({ names: ['new', 'old'] })).rejects.toThrow('the state of old was retired')
  expect(await deploy({ names: ['new'], readsNotes: true })).toEqual([2, 5])
  expect((await app.rows('select n from log order by n')).flat()).toEqual([1, 2, 3, 4, 5, 6])
})

test.each([
  ['TABLE_MISSING', 'nowhere', 'id', 'Table nowhere does not exist. Create it'],
  ['TABLE_MISSING', 'Lines', 'id', 'Did you mean public."Lines"?'],
  ['COLUMN_MISSING', '"Lines"', 'ID', 'has no column "ID"; it has id, n'],
  ['INDEX_MISSING', '"Lines"', 'n', 'Run: create unique index on public."Lines" ("n")'],
])('%s refuses the start: %s by %s', async (code, table, key, message) => {
  const app = await application('create table "Lines" (id text primary key, n int)')
  const { ended } = app.start((t) =>
    t.stream(app.topic, { value: json() }).upsert(table, { key, row: Object }),
  )
  await expect(ended).rejects.toMatchObject({ code, message: expect.stringContaining(message) })
})

test('code that drops a source is refused while its output waits in the outbox', async () => {
  const app = await application()
  const [out, other] = await Promise.all([freshTopic(), freshTopic()])
  const before = (t) => t.stream(app.topic, { value: json() }).to(out, { value: json() })
  const after = (t) => t.stream(other, { value: json() })
  await app.send([record('a', 1)])
  const silence = ({ outlet }) => {
    outlet.publisher = () => ({ isFull: false, isDrained: true, confirmed() {}, close() {} })
  }
  const worker = app.start(before, {}, undefined, silence)
  await eventually(async () => (await app.rows('select from millrace.outbox')).length > 0)
  await worker.stop()

  await expect(app.drain(after)).rejects.toMatchObject({
    code: 'PLAN_CONFLICT',
    message: expect.stringContaining(app.topic),
  })
  await app.drain(before)
  await app.drain(after)
})
