import { expect, test } from 'vitest'
import { json, topology } from '../../src/index.ts'
import { splitStages } from '../../src/plan/stages.ts'
import { readAccounts } from '../../src/postgres/ledger/accounts.ts'
import { Pool } from '../../src/postgres/pool.ts'
import { eventually } from '../support/eventually.ts'
import { application, record } from './application.ts'

const once = (name) => ({ name, id: ({ event }) => event, keep: '1h' })

test('the accounts add up to the input', async () => {
  const app = await application(
    `create table items (id text primary key, version int check (version <> 13));
    create table totals (n bigint); insert into totals values (0)`,
    3,
  )
  const define = (t) => {
    const wanted = t.stream(app.topic, { value: json() }).filter(({ event }) => event % 10 !== 0)
    wanted.upsert('items', {
      key: 'id',
      version: 'version',
      once: once('items'),
      row: ({ version }) => ({ version }),
    })
    wanted.sink('total', {
      once: once('total'),
      write: (sql, records) => sql.query('update totals set n = n + $1', [records.length]),
    })
  }
  const events = Array.from({ length: 300 }, (_, event) => ({
    event,
    version: event === 1 ? 13 : 1000 - event,
  }))
  // The rejected row has a key of its own, or a later one in its batch would keep it from the server.
  const keyOf = ({ event }) => (event === 1 ? 'rejected' : `${event % 7}`)
  const copies = (partition) => events.map((each) => record(keyOf(each), each, { partition }))
  await app.send([...copies(0), { key: 'bad', value: '{', partition: 1 }])
  await app.drain(define)
  await app.send([
    ...copies(1),
    ...copies(2),
    ...[2001, 2002].map((n) => record('new', { event: n, version: n }, { partition: 2 })),
  ])
  await app.drain(define)

  const pool = new Pool({ url: app.url }, 1)
  const accounts = await readAccounts(pool, app.id).finally(() => pool.close())
  const { written, merged = 0, ...others } = accounts['upsert public.items']
  expect(accounts[`source ${app.topic}`]).toEqual({ processed: 812, filtered: 90, dead: 1 })
  expect([written + merged, others]).toEqual([9, { emitted: 812, duplicate: 538, stale: 262, dead: 3 }])
  expect(accounts['sink total']).toEqual({ emitted: 812, written: 272, duplicate: 540 })
  expect(await app.rows('select n from totals')).toEqual([[272]])
  expect(await app.deadLetters()).toHaveLength(4)
})

test('no offset moves while its dead letter or its counts cannot be written', async () => {
  const app = await application('create table log (n int)')
  const define = (t) => t.stream(app.topic, { value: json() }).insert('log', { row: (n) => ({ n }) })
  await app.drain(define)
  await app.send([record('a', 1), { key: 'b', value: '{' }])
  for (const table of ['dead_letters', 'accounts']) {
    await app.rows(`alter table millrace.${table} rename to away`)
    await expect(app.drain(define)).rejects.toThrow(`"millrace.${table}" does not exist`)
    await app.rows(`alter table millrace.away rename to ${table}`)
  }
  await app.drain(define)
  expect([await app.rows('select n from log'), (await app.deadLetters()).length]).toEqual([[[1]], 1])
})

test('a worker trims the ids that are older than their keep', async () => {
  const app = await application('create table log (event int)')
  const define = (t) =>
    t.stream(app.topic, { value: json() }).insert('log', { once: once('log'), row: (row) => row })
  await app.drain(define)
  await app.rows(`insert into millrace.once select '${app.id}', 'log', n, now() - interval '1 second' * case n when 1 then 1 else 3601 end
    from generate_series(1, 5000) as n`)
  app.start(define)
  await eventually(async () =>
    expect(await app.rows('select id from millrace.once limit 2')).toEqual([['1']]),
  )
})

test('only separate streams into one table may share a dedup log', () => {
  const stages = (topics, tables) => () =>
    splitStages(
      topology('shared', (t) => {
        const streams = topics.map((topic) => t.stream(topic, { value: json() }))
        for (const [n, table] of tables.entries())
          streams[n % streams.length].insert(table, { once: once('events'), row: (row) => row })
      }),
    )
  expect(stages(['a', 'b'], ['log', 'log'])).not.toThrow()
  expect(stages(['a'], ['log', 'log'])).toThrow('once name events is used twice')
  expect(stages(['a', 'b'], ['log', 'other'])).toThrow('once name events is used twice')
})
