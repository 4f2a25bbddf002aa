import { expect, test } from 'vitest'
import { json, session, sliding, topology, tumbling } from '../../src/index.ts'
import { OpenDisks } from '../../src/queries/open-disks.ts'
import { printState } from '../../src/queries/print-state.ts'
import { StateQueries } from '../../src/queries/state-queries.ts'
import { queryByText } from '../../src/queries/text-query.ts'
import { eventually } from '../support/eventually.ts'
import { application, record } from './application.ts'

const sum = (total, { n }) => total + n
const pairs = ({ entries }) => entries.map(({ key, value }) => [key, value])

test('committed state is read by key, range and window, from disks and from the changelog alike', async () => {
  const app = await application('', 2)
  const define = (t, options = {}) => {
    const all = t.stream(app.topic, { value: json(), time: ({ at }) => at })
    const group = all.groupByKey()
    group.aggregate('sum', () => 0, sum, options)
    group.windowedBy(tumbling('1s', { grace: '1h' })).aggregate('seconds', () => 0, sum)
    group.windowedBy(sliding('1s', { grace: '1h' })).count('sliding')
    group.windowedBy(session('1s', { grace: '1h' })).count('visits')
    all.groupBy('by-n', ({ n }) => n).count('amounts')
  }
  const long = 'z'.repeat(1000)
  const send = (key, partition, n, at) => record(key, { n, at }, { partition })
  await app.send([
    ...[send('a', 0, 1, 100), send('b', 1, 2, 200), send('a', 0, 2, 900), send('c', 0, 4, 1100)],
    ...[send('a', 0, 8, 5000), send('ab', 1, 2, 5000), send(long, 1, 16, 5000)],
  ])
  let disks: OpenDisks | undefined
  const worker = app.start(define, {}, undefined, (edges) => {
    edges.disks = disks = new OpenDisks(edges.disks)
  })
  const offline = new StateQueries(topology(app.id, define), app.database)
  const local = new StateQueries(topology(app.id, define), app.database, disks)
  await eventually(async () => {
    const { entries } = await local.query({ store: 'amounts' })
    expect(entries.reduce((all, { value }) => all + Number(value), 0)).toBe(7)
  })

  async function check(queries: StateQueries, onlyLocal: boolean) {
    const ask = (query) => queries.query(query, { onlyLocal })
    const windows = async (query) =>
      (await ask(query)).entries.map(({ key, window, value }) => [key, window!.start, window!.end, value])
    expect(await ask({ store: 'sum', key: 'a' })).toEqual({
      entries: [{ key: 'a', value: 11, task: '1-0' }],
      hasMore: false,
      elsewhere: [],
    })
    expect(pairs(await ask({ store: 'sum', key: long }))).toEqual([[long, 16]])
    expect(pairs(await ask({ store: 'sum', key: 'none' }))).toEqual([])
    expect(pairs(await ask({ store: 'sum', from: 'ab', to: 'c' })).join(' ')).toBe('ab,2 b,2')
    const page = await ask({ store: 'sum', limit: 2 })
    expect([pairs(page).join(' '), page.hasMore]).toEqual(['a,11 ab,2', true])
    expect((await windows({ store: 'seconds', key: 'a' })).join(' ')).toBe('a,0,1000,3 a,5000,6000,8')
    expect(await windows({ store: 'seconds', since: 1000, until: 5000 })).toEqual([['c', 1000, 2000, 4]])
    expect((await windows({ store: 'visits', key: 'a' })).join(' ')).toBe('a,100,900,2 a,5000,5000,1')
    expect(await windows({ store: 'sliding', key: 'a', since: -100, until: 0 })).toEqual([
      ['a', -100, 900, 2],
    ])
    expect(pairs(await queryByText(queries, { store: 'amounts', key: '2' }, { onlyLocal }))).toEqual([[2, 3]])
  }
  await check(local, true)
  await worker.stop()
  await check(offline, false)
  expect(await local.query({ store: 'sum', from: 'a' }, { onlyLocal: true })).toEqual({
    entries: [],
    hasMore: false,
    elsewhere: ['1-0', '1-1'],
  })

  const next = topology(app.id, (t) => define(t, { version: 2, migrate: { 2: (total) => ({ total }) } }))
  const upgraded = await Array.fromAsync(
    new StateQueries(next, app.database).entries({ store: 'sum', to: 'ab' }),
  )
  expect(upgraded).toEqual([{ key: 'a', value: { total: 11 }, task: '1-0' }])
  await expect(offline.query({ store: 'seconds:horizon' })).rejects.toThrow('It has: sum, seconds, sliding')
  await expect(offline.query({ store: 'sum', since: 0 })).rejects.toThrow('has no windows')
})

test('whatever state holds is printed with every digit', () => {
  const value = { big: 2n ** 70n, map: new Map([[1, new Set([Number.NaN])]]), bytes: Buffer.of(255) }
  expect(printState(value)).toBe(
    '{"big":1180591620717411303424,"map":[[1,["NaN"]]],"bytes":{"base64":"/w=="}}',
  )
})
