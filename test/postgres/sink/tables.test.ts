import { expect, test } from 'vitest'
import { insertStep, upsertStep } from '../../../src/dsl/sinks.ts'
import { Sinks } from '../../../src/postgres/sink/sinks.ts'
import { sinkRig } from './rig.ts'

const mirror = (table, more = {}) => upsertStep(table, { key: 'id', row: (row) => row, ...more })
const append = (table, more = {}) => insertStep(table, { row: (row) => row, ...more }, false)
const many = (count, value) => Array.from({ length: count }, (_, id) => [id, value(id)])

const family = (onDelete) => `create table orders (id int primary key, code text unique);
  create table lines (id int primary key, "order" int references orders on delete ${onDelete}, note text);
  insert into orders values (1, 'a'), (2, 'b'); insert into lines values (10, 1, 'kept'), (20, 2, 'kept')`

test.each([false, true])(
  'across topics, parents are written first and deleted last (traced: %s)',
  async (traced) => {
    const rig = await sinkRig(family('restrict'))
    const lines = {
      steps: [mirror('lines')],
      records: [
        [10, null],
        [20, { order: 3 }],
        [30, { order: 3 }],
      ],
    }
    const orders = {
      steps: [mirror('orders')],
      records: [
        [3, {}],
        [1, null],
        [2, null],
      ],
    }
    expect(await rig.commit([lines, orders], { traced })).toEqual([])
    expect(await rig.rows('select id, "order" from lines order by id')).toEqual([
      [20, 3],
      [30, 3],
    ])
    expect(await rig.rows('select id from orders')).toEqual([[3]])
  },
)

test('a delete still frees a unique value for a later row, and an orphan is a dead letter', async () => {
  const rig = await sinkRig(family('cascade'))
  const letters = await rig.commit([
    {
      steps: [mirror('orders')],
      records: [
        [1, null],
        [3, { code: 'a' }],
      ],
    },
    {
      steps: [mirror('lines')],
      records: [
        [30, { order: 3 }],
        [40, { order: 4 }, 7],
      ],
    },
  ])
  expect(letters).toMatchObject([
    { offset: 7, step: 'upsert public.lines', reason: expect.stringContaining('23503') },
  ])
  expect(await rig.rows('select id from lines order by id')).toEqual([[20], [30]])
})

test.each(['restrict', 'cascade'])(
  'on one topic, a family that is deleted and made again keeps its order: %s',
  async (rule) => {
    const rig = await sinkRig(family(rule))
    const steps = [
      {
        ...mirror('lines', { deleted: ({ gone }) => gone, row: ({ order }) => ({ order }) }),
        only: ({ line }) => line,
      },
      { ...mirror('orders', { deleted: ({ gone }) => gone, row: () => ({}) }), only: ({ line }) => !line },
    ]
    const letters = await rig.write(steps, [
      [11, { line: true, order: 1 }],
      [10, { line: true, order: 2 }],
      ...(rule === 'restrict' ? [[11, { line: true, gone: true }]] : []),
      [1, { gone: true }],
      [1, {}],
      [13, { line: true, order: 1 }],
    ])
    expect(letters).toEqual([])
    expect(await rig.rows('select * from lines order by id')).toEqual([
      [10, 2, 'kept'],
      [13, 1, null],
      [20, 2, 'kept'],
    ])
  },
)

test.each([undefined, 'version'])(
  'a NOT NULL column may be left out of a row that exists (version: %s)',
  async (version) => {
    const rig = await sinkRig(`create table items (id numeric primary key, big jsonb not null, version int);
    create table touched (id int primary key, big jsonb not null, version int);
    create function touch() returns trigger language plpgsql as 'begin return new; end';
    create trigger touch before insert on touched for each row execute function touch()`)
    for (const table of ['items', 'touched']) {
      const step = mirror(table, { version })
      await rig.write(step, [...many(50, () => ({ big: [1], version: 1 })), [0, { version: 2 }]])
      const letters = await rig.write(
        step,
        many(51, () => ({ big: undefined, version: 3 })),
      )
      expect(letters).toMatchObject([{ offset: 50, reason: expect.stringMatching(/"big".*23502/) }])
      expect(await rig.rows(`select big, version, count(*) from ${table} group by 1, 2`)).toEqual([
        [[1], 3, 50],
      ])
    }
  },
)

test('two spellings of a key that leave out a NOT NULL column take effect in order', async () => {
  const rig = await sinkRig(`create table items (id numeric primary key, big text not null, n int);
    insert into items values (1, 'big', 0)`)
  await rig.write(mirror('items'), [
    ['1.0', { n: 1 }],
    ['1.00', { n: 2 }],
  ])
  expect(await rig.rows('select n from items')).toEqual([[2]])
})

test('NUL is stripped only from the columns that ask for it', async () => {
  const rig = await sinkRig('create table notes (loose text, doc jsonb, tags text[], strict text)')
  const row = { loose: 'a\0b', doc: { 'k\0': ['\0v', 1] }, tags: ['\0', null] }
  const step = append('notes', { stripNul: ['loose', 'doc', 'tags'] })
  const letters = await rig.write(step, [
    [null, row],
    [null, { strict: '\0' }],
    [null, { doc: '\ud83d' }],
  ])
  expect(letters.map(({ code }) => code)).toEqual(['VALUE_REFUSED', 'VALUE_REFUSED'])
  expect(await rig.rows('select * from notes')).toEqual([['ab', { k: ['v', 1] }, ['', null], null]])
  expect(row.loose).toBe('a\0b')
})

test('a key from the row needs every column, and a tombstone has none', async () => {
  const rig = await sinkRig('create table lines ("order" int, line int, n int, primary key ("order", line))')
  const letters = await rig.write(mirror('lines', { key: ['order', 'line'] }), [
    [null, { order: 1, line: 1, n: 1 }],
    ['other', { order: '1', line: 1n, n: 2 }],
    [null, { order: 1 }],
    ['1', null],
  ])
  expect(letters.map(({ code }) => code)).toEqual(['VALUE_REFUSED', 'KEY_MISSING'])
  expect(await rig.rows('select * from lines')).toEqual([[1, 1, 2]])
})

test('a partitioned table takes versions, and a row with no partition waits among rejected rows', async () => {
  const rig =
    await sinkRig(`create table items (id int primary key, version int check (version > 0)) partition by range (id);
    create table early partition of items for values from (0) to (90)`)
  const step = mirror('items', { version: 'version' })
  const records = many(100, (id) => ({ version: id % 50 }))
  await expect(rig.write(step, records)).rejects.toThrow(/no partition/)
  await rig.rows('create table late partition of items default')
  expect(await rig.write(step, records)).toMatchObject([{ offset: 0 }, { offset: 50 }])
  expect(await rig.rows('select count(*) from items')).toEqual([[98]])
})

test('7,000 rows of 10 columns with one violation are 6,999 rows and a dead letter', async () => {
  const names = Array.from({ length: 9 }, (_, n) => `a${n}`)
  const rig = await sinkRig(
    `create table wide (id int primary key check (id <> 4321), ${names.map((name) => `${name} text`)})`,
  )
  const row = Object.fromEntries(names.map((name) => [name, name]))
  expect(
    await rig.write(
      mirror('wide'),
      many(7000, () => row),
    ),
  ).toMatchObject([{ offset: 4321, code: 'ROW_REJECTED' }])
  expect(await rig.rows("select count(*) from wide where a8 = 'a8'")).toEqual([[6999]])
})

test('a full disk blames no row', async () => {
  const rig = await sinkRig(`create table items (id int primary key);
    create function fill() returns trigger language plpgsql as $$ begin raise disk_full; end $$;
    create trigger "full" before insert on items for each row when (new.id = 70) execute function fill()`)
  for (const traced of [false, true])
    await expect(
      rig.write(
        mirror('items'),
        many(100, () => ({})),
        { traced },
      ),
    ).rejects.toThrow(/cannot write public.items.*53100/)
})

test('what a table lacks is named at the start, with the SQL that mends it', async () => {
  const rig = await sinkRig('create table items (id int primary key, kind text, version int)')
  const open = (...steps) => new Sinks(rig.database, 'app').open(steps)
  await expect(open(mirror('items', { version: 'rev' }))).rejects.toThrow(
    'alter table public.items add column "rev"',
  )
  await expect(open(append('items', { stripNul: ['note'] }))).rejects.toThrow('add column "note"')
  await expect(open(mirror('items', { key: ['kind', 'id'] }))).rejects.toThrow(
    'create unique index on public.items ("id", "kind")',
  )
  const sinks = new Sinks(rig.database, 'app')
  await sinks.open([mirror('items', { version: 'version' })])
  for (const step of [mirror('items'), append('items')])
    await expect(sinks.open([step])).rejects.toMatchObject({ code: 'SINKS_CONFLICT' })
  const denied = rig.database.transaction(async (sql) => {
    await sql.script('grant select, insert, update on items to pg_monitor; set local role pg_monitor')
    await new Sinks(sql, 'app').open([mirror('items', { deleted: () => true })])
  })
  await expect(denied).rejects.toThrow('grant delete on public.items to pg_monitor')
})

test('rows that constraints are foreseen to reject cost no other row a second try, and the server has the last word', async () => {
  const rig = await sinkRig(`create table parents (id int primary key); insert into parents values (1);
    create table items (id int primary key, try serial, low int check (low >= 0), parent int references parents);
    create function mend() returns trigger language plpgsql as 'begin new.low = 0; return new; end';
    create trigger mend before insert on items for each row when (new.low = -2) execute function mend()`)
  const odd = { 20: { low: -1 }, 21: { parent: 2 }, 50: { parent: null }, 70: { low: -2 }, 99: { parent: 3 } }
  const records = many(100, (id) => ({ low: 0, parent: 1, ...odd[id] }))
  const letters = await rig.write(mirror('items'), records, { traced: true })
  expect(letters.map(({ offset }) => offset)).toEqual([20, 21, 99])
  expect(await rig.rows('select count(*), bool_and(try = id + 1) from items')).toEqual([[97, true]])
})
