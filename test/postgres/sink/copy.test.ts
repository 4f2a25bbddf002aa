import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { insertStep } from '../../../src/dsl/sinks.ts'
import { readTable } from '../../../src/postgres/catalog.ts'
import { EXAMPLES } from '../columns/examples.ts'
import { sinkRig } from './rig.ts'

const ROWS = 1000
const append = (table) => insertStep(table, { row: (row) => row }, false)
const records = (value) => Array.from({ length: ROWS }, (_, n) => [null, value(n)])
/** The default of `how` records the statement that wrote the row. */
const HOW = 'how text default left(current_query(), 4)'

test('every type stores through COPY what it stores through INSERT', async () => {
  const digits = fc.stringMatching(/^-?(0|[1-9]\d{0,12})(\.\d{1,13})?$/)
  const cases = Object.entries(EXAMPLES).map(([type, { stores }]) => [
    type,
    stores.flatMap(([, ...values]) => values),
  ])
  cases.push(['numeric', await fc.sample(digits, { seed: 1, numRuns: 400 })])
  const rig =
    await sinkRig(`create type mood as enum ('good', 'so so'); create domain short as varchar(3) not null;
    create domain code as short check (value <> 'bad');
    ${cases.map(([type], n) => `create table t${n} (n int, v ${type}, ${HOW})`).join(';')}`)
  const copied = []
  for (const [n, [type, values]] of cases.entries()) {
    if ((await readTable(rig.database, `t${n}`)).columns.get('v').copyField === undefined) continue
    const rows = records((at) => ({ n: at % values.length, v: values[at % values.length] }))
    await rig.write(append(`t${n}`), rows)
    await rig.write(append(`t${n}`), rows.slice(0, values.length))
    const stored = (how) => rig.rows(`select distinct n, v::text from t${n} where how = '${how}' order by n`)
    expect(await stored('copy'), type).toHaveLength(values.length)
    expect(await stored('copy'), type).toEqual(await stored('inse'))
    copied.push(type)
  }
  expect(copied).toEqual(
    expect.arrayContaining(['smallint', 'real', 'numeric', 'jsonb', 'uuid', 'mood', 'timestamptz']),
  )
})

test('a row that COPY rejects is one dead letter, and NULL stays apart from the default', async () => {
  const rig = await sinkRig('create table log (id serial, n int check (n <> 500), a int default 7, b int)')
  const rows = records((n) => ({ n, a: null, b: n % 2 ? n : undefined }))
  expect(await rig.write(append('log'), rows)).toMatchObject([{ offset: 500, code: 'ROW_REJECTED' }])
  expect(await rig.write(append('log'), rows.with(500, [null, { n: 0 }]))).toEqual([])
  expect(await rig.rows('select count(*), sum(a), count(b) as b from log')).toEqual([[1999, 7, 1000]])
})

test('a rule is obeyed, though it comes after the sink was opened', async () => {
  const rig = await sinkRig('create table log (n int); create table other (n int)')
  const [step, rows] = [append('log'), records((n) => ({ n }))]
  await rig.write(step, rows)
  await rig.rows('create rule divert as on insert to log do instead insert into other values (new.n)')
  await expect(rig.write(step, rows)).rejects.toMatchObject({ code: 'TABLE_CHANGED' })
  await rig.write(append('log'), rows)
  expect(await rig.rows('select (select count(*) from log) as a, count(*) from other')).toEqual([
    [ROWS, ROWS],
  ])
})
