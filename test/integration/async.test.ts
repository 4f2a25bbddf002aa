import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { json } from '../../src/index.ts'
import { readAccounts } from '../../src/postgres/ledger/accounts.ts'
import { requestReplay } from '../../src/postgres/ledger/letter-actions.ts'
import { failure, service } from '../operators/async/service.ts'
import { eventually } from '../support/eventually.ts'
import { application, record } from './application.ts'

const ITEMS = 'create table items (id text primary key, n int check (n <> 13))'

const asking =
  (app, call, options = {}) =>
  (t) =>
    t
      .stream(app.topic, { value: json() })
      .mapAsync('ask', call, options)
      .upsert('items', { key: 'id', row: (n) => ({ n }) })

test.each([{}, { orderBy: (n) => n }])(
  'a failed call is counted, and its replay calls again with the same key (%o)',
  async (options) => {
    const app = await application(ITEMS, 3)
    const before = service((n) => (n === 2 ? failure({ status: 422 }) : n))
    await app.send([record('a', 1, { partition: 0 }), record('b', 2, { partition: 1 })])
    await app.drain(asking(app, before.call, options))
    const filed = {
      topic: app.topic,
      partition: 1,
      offset: 0,
      key: Buffer.from('b'),
      value: Buffer.from('2'),
    }
    expect(await app.deadLetters()).toMatchObject([{ ...filed, step: 'mapAsync ask', code: 'CALL_FAILED' }])
    expect((await readAccounts(app.database, app.id))['mapAsync ask']).toEqual({
      accepted: 2,
      processed: 1,
      dead: 1,
    })

    await requestReplay(app.database, app.id, {})
    await app.drain(asking(app, before.call, options))
    expect(await app.deadLetters()).toMatchObject([filed])

    const after = service((n) => 10 * n)
    await requestReplay(app.database, app.id, {})
    await app.drain(asking(app, after.call, options))
    const { idempotencyKey } = before.calls.find(({ value }) => value === 2)
    expect(after.calls).toMatchObject([
      { value: 2, key: 'b', topic: app.topic, partition: 1, idempotencyKey },
    ])
    expect(await app.rows('select id, n from items order by id')).toEqual([
      ['a', 1],
      ['b', 20],
    ])
    expect(await app.deadLetters()).toEqual([])
  },
)

test('a task that reopens for a rejected row keeps the limit and the lanes of calls that it has aborted', async () => {
  const app = await application(ITEMS)
  let answers13 = false
  const { call, calls, open } = service((n) => (n === 13 && answers13 ? n : undefined))
  await app.send([record('slow', 1), record('bad', 13), record('c', 2), record('d', 3)])
  // Slow commits would halve the limit.
  const { worker } = app.start(asking(app, call, { concurrency: 3 }), { slowCommitMs: 60_000 })
  // Wherever commits fall, all four records are safe before the bad row goes with one.
  await eventually(async () =>
    expect((await readAccounts(app.database, app.id))['mapAsync ask']).toEqual({ accepted: 4 }),
  )
  await eventually(() => open().length === 3)
  answers13 = true
  calls[1].resolve(13)
  await eventually(() => calls[0].signal.aborted)
  expect(open().map(({ value, signal }) => [value, signal.aborted])).toEqual([
    [1, true],
    [2, true],
    [3, true],
  ])
  const [stray, ...others] = open()
  for (const each of others) each.resolve(-1)
  await eventually(async () => {
    for (const each of open()) if (each !== stray && each.value !== 1) each.resolve(each.value)
    return (await app.rows('select from items where n > 0')).length === 2
  })
  expect(await app.deadLetters()).toMatchObject([
    { offset: 1, key: Buffer.from('bad'), code: expect.stringMatching(/^ROW_/) },
  ])
  expect(open()).toEqual([stray])
  expect(worker.calls).toMatchObject([{ inFlight: 1, waiting: 1 }])

  stray.resolve(-1)
  await eventually(() => open().length === 1)
  open()[0].resolve(1)
  await eventually(async () => expect(await app.rows("select n from items where id = 'slow'")).toEqual([[1]]))
})

test('a run until caught up waits for calls that the results of other calls begin', async () => {
  const app = await application(ITEMS)
  const slow = (n) => sleep(300, n + 1)
  await app.send([record('a', 0)])
  await app.drain((t) =>
    t
      .stream(app.topic, { value: json() })
      .mapAsync('one', slow)
      .mapAsync('two', slow)
      .mapAsync('three', slow)
      .upsert('items', { key: 'id', row: (n) => ({ n }) }),
  )
  expect(await app.rows('select n from items')).toEqual([[3]])
})

test("an outage and a full lane show in the worker's condition, figures and log", async () => {
  const app = await application(ITEMS)
  let isDown = true
  const { call } = service((n) =>
    isDown ? failure({ code: 'ECONNREFUSED', message: 'a secret' }) : n === 0 ? undefined : 1,
  )
  const { worker, lines } = app.start(asking(app, call, { maxPerKey: 5 }))
  await app.send(Array.from({ length: 20 }, (_, n) => record(`k${n}`, 1)))
  await eventually(() => expect(worker.condition).toMatchObject({ state: 'paused', bottleneck: 'service' }))
  await eventually(() => expect(worker.calls).toMatchObject([{ name: 'ask', isDown: true, limit: 1 }]))
  isDown = false
  await eventually(async () => (await app.rows('select from items')).length === 20)

  await app.send(Array(9).fill(record('hot', 0)))
  await eventually(() =>
    expect(worker.condition).toMatchObject({ state: 'slowed', cause: expect.stringMatching(/lane/) }),
  )
  const longestLanes = [{ key: 'hot', partition: 0, length: 5 }]
  expect(worker.calls).toMatchObject([{ inFlight: 1, waiting: 4, longestLanes }])
  expect(worker.calls[0].retries).toBeGreaterThanOrEqual(16)
  expect(lines.join('\n')).toMatch(
    /mapAsync ask has failed with ECONNREFUSED.*calls of mapAsync ask keep failing.*filled its lane/s,
  )
  expect(lines.join()).not.toMatch(/secret/)
})
