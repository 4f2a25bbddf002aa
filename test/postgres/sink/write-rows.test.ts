import * as fc from 'fast-check'
import { expect, onTestFinished, test } from 'vitest'
import { Tally } from '../../../src/postgres/ledger/accounts.ts'
import { migrate } from '../../../src/postgres/ledger/schema.ts'
import { Pipeline } from '../../../src/postgres/pipeline.ts'
import { Pool } from '../../../src/postgres/pool.ts'
import { Sinks } from '../../../src/postgres/sink/sinks.ts'
import { writeRows } from '../../../src/postgres/sink/write-rows.ts'
import { freshDatabase } from '../../support/shared-servers.ts'

const TERMS = { statementMs: 30_000, recordAttempts: 5, vet() {} }
const UPSERT = { kind: 'upsert', table: 'items', key: (key) => key } as never
const INSERT = { kind: 'insert', table: 'items' } as never

async function database(schema) {
  const pool = new Pool({ url: await freshDatabase() }, 1)
  onTestFinished(() => pool.close())
  await migrate(pool, 'test', [schema])
  return {
    pool,
    /** Each sink starts with no columns in its layout. */
    open: async (step) => (await new Sinks(pool, 'test').open([step])).get(step),
    commit: (sink, buffers) =>
      pool.transaction(async (sql) => {
        const pipeline = new Pipeline(sql)
        const batches = buffers.map((buffer) => ({
          rows: new Map([[sink, buffer.drain()]]),
          deadLetters: [],
        }))
        await writeRows(
          { pipeline, terms: TERMS, tally: new Tally(), application: 'test', rejected: [] },
          batches,
        )
        await pipeline.drain()
      }),
  }
}

test("several tasks' merged rows leave what writing each task's rows in turn leaves", async () => {
  const columns = `(run int, x text, y text, a int default 7, b text, c text default 'c', primary key (run, x, y))`
  const { pool, open, commit } = await database(
    `create table items ${columns}; create table model ${columns}`,
  )
  const text = fc.option(fc.constantFrom('', 'é', 'long'.repeat(100)))
  const cells = fc.record({ a: fc.option(fc.nat(9)), b: text, c: text }, { requiredKeys: [] })
  const key = fc.constantFrom({ x: '', y: 'a' }, { y: '', x: 'a' }, { x: 'a', y: 'a' })
  const rows = fc.array(fc.tuple(key, fc.option(cells, { freq: 4 })), { minLength: 1, maxLength: 2 })
  const unit = fc.record({ task: fc.nat(3), rows, isKept: fc.constantFrom(true, true, true, false) })
  const histories = fc.array(fc.array(unit, { maxLength: 14, size: 'max' }), { minLength: 2, maxLength: 2 })
  const statements = []
  for (const [run, batches] of (await fc.sample(histories, { seed: 1, numRuns: 60 })).entries()) {
    const sink = await open(UPSERT)
    const buffers = [0, 1, 2, 3].map(() => sink.buffer())
    for (const units of batches) {
      for (const { task, rows, isKept } of units) {
        for (const [key, row] of rows) buffers[task].stage(UPSERT, { run, ...key }, row)
        buffers[task][isKept ? 'keep' : 'undo'](undefined)
      }
      await commit(sink, buffers)
      const kept = units.filter((unit) => unit.isKept).sort((a, b) => a.task - b.task)
      statements.push(
        ...kept.flatMap((unit) => unit.rows).map(([key, row]) => statementFor({ run, ...key }, row)),
      )
    }
  }
  await pool.transaction((sql) => sql.script(statements.join(';')))
  const { rows: expected } = await pool.query('select * from model order by 1, 2, 3')
  expect(expected.length).toBeGreaterThan(100)
  expect((await pool.query('select * from items order by 1, 2, 3')).rows).toEqual(expected)
})

function statementFor(key, row) {
  const list = (fields) => Object.values(fields).map((value) => (value === null ? 'null' : `'${value}'`))
  if (row === null) return `delete from model where (${Object.keys(key)}) = (${list(key)})`
  const names = Object.keys({ ...key, ...row })
  return `insert into model (${names}) values (${list({ ...key, ...row })})
    on conflict (run, x, y) do update set ${names.map((name) => `${name} = excluded.${name}`)}`
}

test('a delete comes before the write of its key, across full statements', async () => {
  const { pool, open, commit } =
    await database(`create table items (id int primary key, a int, b int default 7);
    insert into items select id, 0, 0 from generate_series(1, 12000) as id`)
  const sink = await open(UPSERT)
  const buffer = sink.buffer()
  for (let id = 1; id <= 12_000; id++) {
    buffer.stage(UPSERT, { id }, null)
    if (id % 2 === 0) buffer.stage(UPSERT, { id }, { a: id })
    buffer.keep(undefined)
  }
  await commit(sink, [buffer])
  const { rows } = await pool.query(
    'select count(*)::int, bool_and(a = id and b = 7 and id % 2 = 0) as right from items',
  )
  expect(rows).toEqual([{ count: 6000, right: true }])
})

test('inserts keep their order and their defaults as the layout grows', async () => {
  const { pool, open, commit } = await database(
    'create table items (id serial, a int, b int default 7, c int)',
  )
  const sink = await open(INSERT)
  const buffer = sink.buffer()
  for (const row of [{ a: 1 }, { b: 2 }, { a: 3 }, { c: 4, b: null }, { c: 5 }])
    buffer.stage(INSERT, null, row)
  buffer.keep(undefined)
  await commit(sink, [buffer])
  expect((await pool.query<object>('select a, b, c from items order by id')).rows.map(Object.values)).toEqual(
    [
      [1, 7, null],
      [null, 2, null],
      [3, 7, null],
      [null, null, 4],
      [null, 7, 5],
    ],
  )
})

test('an insert that names no column is refused, whatever rows came before', async () => {
  const { open, commit } = await database('create table items (id serial, a int default 7)')
  const sink = await open(INSERT)
  const buffer = sink.buffer()
  const refused = expect.objectContaining({ code: 'ROW_INVALID' })
  expect(() => buffer.stage(INSERT, null, {})).toThrow(refused)
  buffer.stage(INSERT, null, { a: 1 })
  expect(() => buffer.stage(INSERT, null, { a: undefined })).toThrow(refused)
  buffer.keep(undefined)
  await commit(sink, [buffer])
})

test.each([
  ['bytea', Buffer.of(1), Buffer.of(1)],
  ['bigint', 5, 5n],
  ['bigint', '5', 5],
  ['timestamptz', new Date(1), new Date(1)],
])('a row may repeat its %s key', async (type, key, repeated) => {
  const { pool, open, commit } = await database(`create table items (id ${type} primary key, a int)`)
  const sink = await open(UPSERT)
  const buffer = sink.buffer()
  buffer.stage(UPSERT, { id: key }, { id: repeated, a: 1 })
  buffer.keep(undefined)
  await commit(sink, [buffer])
  expect((await pool.query('select a from items')).rows).toEqual([{ a: 1 }])
})
