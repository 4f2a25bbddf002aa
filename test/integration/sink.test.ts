import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { json } from '../../src/index.ts'
import { eventually } from '../support/eventually.ts'
import { query } from '../support/query.ts'
import { application, record } from './application.ts'

const mirror =
  (app, table = 'items', key = 'id') =>
  (t) =>
    t.stream(app.topic, { value: json() }).upsert(table, { key, row: (value) => value })

test('a table is named as in SQL, and columns by their exact names', async () => {
  const table = '"Sales.EU"."Order ""Lines"""'
  const app = await application(`create schema "Sales.EU"; create table items (id text primary key, n int);
    create table ${table} ("Line Id" text primary key, "select" int, "a""; --" text)`)
  await app.send([
    record('a', { select: 1, 'a"; --': "'); --" }),
    record('b', { select: 2 }),
    record('b', null),
  ])
  await app.drain((t) => {
    const stream = t.stream(app.topic, { value: json() })
    stream.upsert(table, { key: 'Line Id', row: (value) => value })
    stream.upsert('PUBLIC.Items', { key: 'id', row: (value) => ({ n: value.select }) })
  })
  expect(await app.rows(`select * from ${table}`)).toEqual([['a', 1, "'); --"]])
  expect(await app.rows('select * from items')).toEqual([['a', 1]])
})

test('an absent column keeps its value, and takes its default in a new row and after a delete', async () => {
  const app = await application(`create table items (id text primary key, a int default 7, b int default 8);
    insert into items values ('kept', 1, 1), ('reborn', 1, 1), ('untouched', 1, 1)`)
  await app.send([
    record('kept', { a: 2 }),
    record('new', { a: null }),
    record('reborn', null),
    record('reborn', { a: 2 }),
    record('untouched', {}),
  ])
  await app.drain(mirror(app))
  expect(await app.rows('select * from items order by id')).toEqual([
    ['kept', 2, 1],
    ['new', null, 8],
    ['reborn', 2, 8],
    ['untouched', 1, 1],
  ])
})

test('one key that comes from several partitions gets the columns of all', async () => {
  const app = await application(
    'create table items (id text primary key, p0 int, p1 int, p2 int, shared int)',
    3,
  )
  const all = Array.from({ length: 900 }, (_, i) => [i % 3, i % 10, i])
  await app.send(
    all.map(([partition, key, n]) => record(`${key}`, { [`p${partition}`]: n, shared: n }, { partition })),
  )
  await app.drain(mirror(app))
  const last = (partition, key) => all.findLast(([p, k]) => p === partition && k === key)[2]
  expect(await app.rows('select p0, p1, p2, shared in (p0, p1, p2) from items order by id')).toEqual(
    Array.from({ length: 10 }, (_, key) => [last(0, key), last(1, key), last(2, key), true]),
  )
})

const CASELESS =
  "create collation caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false);"

test.each([
  ['text', 'text', ['a', 'A', 'b']],
  ['integer', 'integer', ['7', '007', '8']],
  ['caseless', 'text collate caseless', ['a', 'A', 'b', 'B']],
  ['numeric', 'numeric', ['1.5', '1.50', '2']],
])('with %s keys, merged batches leave the table that one record at a time leaves', async (_, type, ids) => {
  const columns = `(run int, id ${type}, a int default 7, b int, primary key (run, id))`
  const app = await application(`${CASELESS} create table items ${columns}; create table model ${columns}`)
  const cell = fc.option(fc.integer({ min: 0, max: 9 }), { freq: 4 })
  const value = fc.option(fc.record({ a: cell, b: cell }, { requiredKeys: [] }), { freq: 4 })
  const histories = fc.array(fc.tuple(fc.constantFrom(...ids), value), { minLength: 1, maxLength: 12 })
  const changes = (await fc.sample(histories, { seed: 1, numRuns: 300 })).flatMap((history, run) =>
    history.map(([id, row], at) => ({ run, id, row, isEarly: at < history.length / 3 })),
  )
  const define = (t) =>
    t
      .stream(app.topic, { key: json(), value: json() })
      .upsert('items', { key: (key) => key, row: (row) => row })
  // The second batch meets rows that the first has left.
  for (const batch of Map.groupBy(changes, (change) => change.isEarly).values()) {
    await app.send(batch.map(({ run, id, row }) => record(JSON.stringify({ run, id }), row)))
    await app.drain(define)
  }
  await query(app.url, changes.map(statementFor).join(';'))
  const expected = await app.rows('select run, id::text, a, b from model order by 1, 2')
  expect(expected.length).toBeGreaterThan(300)
  expect(await app.rows('select run, id::text, a, b from items order by 1, 2')).toEqual(expected)
  expect(await app.deadLetters()).toEqual([])
})

function statementFor({ run, id, row }) {
  if (row === null) return `delete from model where run = ${run} and id = '${id}'`
  const names = ['run', ...Object.keys(row)]
  const values = [run, ...Object.values(row)].map(String)
  return `insert into model (id, ${names}) values ('${id}', ${values})
    on conflict (run, id) do update set ${names.map((name) => `${name} = excluded.${name}`)}`
}

test('a row with a column that the table lacks waits until the column is added', async () => {
  const app = await application('create table items (id text primary key, a int)')
  await app.send([record('a', { a: 1 }), record('b', { a: 2, b: 3 }), record('c', { a: 4 })])
  const worker = app.start(mirror(app))
  await eventually(() => worker.lines.some((line) => line.includes('public.items has no column "b"')))
  expect(await app.rows("select * from items where id <> 'a'")).toEqual([])
  await app.rows('alter table items add b int')
  await eventually(async () =>
    expect(await app.rows('select * from items order by id')).toEqual([
      ['a', 1, null],
      ['b', 2, 3],
      ['c', 4, null],
    ]),
  )
  expect(await app.deadLetters()).toEqual([])
})

test('a column that is narrowed while running rounds nothing, and one that is widened refuses nothing', async () => {
  const app = await application('create table items (id text primary key, n numeric(6, 3))')
  app.start(mirror(app))
  const send = async (name, n) => {
    await app.send([record(name, { n }), record(`after ${name}`, {})])
    await eventually(
      async () => (await app.rows(`select from items where id = 'after ${name}'`)).length === 1,
    )
  }
  await send('first', 1.5)
  await app.rows('alter table items alter n type numeric(6, 1)')
  await send('narrow', 1.25)
  await app.rows('alter table items alter n type numeric(8, 3)')
  await send('wide', 1.25)
  expect(await app.rows('select id, n::text from items where n is not null order by id')).toEqual([
    ['first', '1.500'],
    ['wide', '1.250'],
  ])
  expect(await app.deadLetters()).toMatchObject([{ key: Buffer.from('narrow'), code: 'VALUE_REFUSED' }])
})
