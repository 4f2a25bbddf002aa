import { expect, test } from 'vitest'
import { insertStep, upsertStep } from '../../../src/dsl/sinks.ts'
import { trimOnce } from '../../../src/postgres/sink/once-log.ts'
import { sinkRig } from './rig.ts'

const LOG = 'create table log (n int check (n >= 0))'
const once = { name: 'events', id: (_, key) => key }
const log = insertStep('log', { once, row: (n) => ({ n }) }, false)

test('every id is recorded where updates merge, and a duplicate does not hide the update before it', async () => {
  const rig = await sinkRig('create table items (id int primary key, n int)')
  const step = upsertStep('items', { once, key: ['id'], row: (n) => ({ id: 1, n }) })
  await rig.write(step, [
    ['a', 1],
    ['b', 2],
  ])
  await rig.write(step, [
    ['c', 3],
    ['a', 1],
    ['b', 2],
  ])
  expect(await rig.rows('select n from items')).toEqual([[3]])
  expect(await rig.accounts()).toEqual({
    'upsert public.items': { emitted: 5, written: 2, merged: 1, duplicate: 2 },
  })
})

test('the id of a rejected row is free for a mended copy, in its batch and after it', async () => {
  const rig = await sinkRig(LOG)
  const others = Array.from({ length: 50 }, (_, n) => [n, 0])
  const letters = await rig.write(log, [['a', -1], ['b', -1], ...others, ['a', 1], ['a', 9]])
  expect(letters).toMatchObject([{ offset: 0 }, { offset: 1 }])
  await rig.write(log, [
    ['a', 9],
    ['b', 2],
  ])
  expect(await rig.rows('select n from log where n > 0')).toEqual([[1], [2]])
})

test('ids of any length stay apart, and one that could stand for several is a dead letter', async () => {
  const rig = await sinkRig(LOG)
  const long = '\u{1f600}x'.repeat(9000)
  const good = [`${long}a`, `${long}b`, 2n ** 53n, 2n ** 53n + 1n, 7]
  const bad = [null, undefined, '', 2 ** 53, 0.5, {}, '\0', '\ud800']
  const letters = await rig.write(
    log,
    [...good, ...good, '7', ...bad].map((id) => [id, 1]),
  )
  expect(letters.map(({ code }) => code)).toEqual(bad.map(() => 'ONCE_ID_INVALID'))
  expect(await rig.rows('select count(*) from log')).toEqual([[good.length]])
})

test('old entries of one log are trimmed in small steps', async () => {
  const rig = await sinkRig(`insert into millrace.once
    select application, name, n, now() - interval '2 days' * (n % 2)
    from (values ('test', 'events'), ('test', 'other'), ('other', 'events')) as logs(application, name), generate_series(1, 5000) as n`)
  const trim = () => trimOnce(rig.database, 'test', 'events', 86_400_000)
  expect([await trim(), await trim()]).toEqual([true, false])
  expect(await rig.rows('select count(*), sum(id::int % 2) from millrace.once')).toEqual([[12_500, 5000]])
})
