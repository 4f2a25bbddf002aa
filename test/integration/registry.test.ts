import { expect, onTestFinished, test } from 'vitest'
import { avro } from '../../src/formats/avro/index.ts'
import { debezium } from '../../src/index.ts'
import { framed, startRegistry } from '../formats/registry/fake-registry.ts'
import { eventually } from '../support/eventually.ts'
import { application, record } from './application.ts'

test('a registry outage pauses with no dead letters and passes unaided, and an unknown id is a dead letter', async () => {
  const registry = await startRegistry()
  onTestFinished(() => registry.stop())
  const app = await application('create table log (seq serial, n bigint)')
  const [older, newer] = [registry.add('n', '"int"'), registry.add('n', '"long"')]
  const send = (...pairs) => app.send(pairs.map(([id, n]) => ({ key: 'k', value: framed(id, [2 * n]) })))
  const logged = async () => (await app.rows('select n::int from log order by seq')).flat()

  await send([older, 1])
  const { lines } = app.start((t) =>
    t
      .stream(app.topic, { value: avro(undefined, { registry: { url: registry.url } }) })
      .insert('log', { row: (n) => ({ n }) }),
  )
  await eventually(async () => expect(await logged()).toEqual([1]))

  registry.instead = (response) => response.writeHead(503).end()
  await send([older, 2], [newer, 3], [999, 4], [older, 5])
  await eventually(() => registry.requests.length >= 3 && lines.some((line) => line.includes('HTTP 503')))
  await eventually(async () => expect(await logged()).toEqual([1, 2]))
  expect(await app.deadLetters()).toEqual([])

  registry.instead = undefined
  await eventually(async () => expect(await logged()).toEqual([1, 2, 3, 5]))
  expect(await app.deadLetters()).toMatchObject([
    { offset: 3, reason: expect.stringContaining('no schema 999') },
  ])
})

test('a Debezium tombstone is passed over, and a truncate halts until it may be a dead letter', async () => {
  const app = await application('create table log (seq serial, op text)')
  const event = (op) => record('k', { op, before: {}, after: {} })
  await app.send([event('d'), record('k', null), event('t'), event('c')])
  const define = (options) => (t) =>
    t.stream(app.topic, { value: debezium(undefined, options) }).insert('log', { row: ({ op }) => ({ op }) })

  await expect(app.drain(define({}))).rejects.toThrow('was truncated')
  expect(await app.deadLetters()).toEqual([])
  await app.drain(define({ onTruncate: 'dead-letter' }))
  expect(await app.rows('select op from log order by seq')).toEqual([['delete'], ['create']])
  expect(await app.deadLetters()).toMatchObject([{ offset: 2 }])
})

test("each of Debezium's logical types reaches its column exactly, from a snapshot", async () => {
  const columns = [
    [
      'timestamptz',
      'time.ZonedTimestamp',
      '2024-03-01T17:00:35.123897+07:00',
      '2024-03-01 10:00:35.123897+00',
    ],
    ['timestamptz', 'time.ZonedTimestamp', 'infinity', 'infinity'],
    ['timestamp', 'time.MicroTimestamp', 1709287235123897, '2024-03-01 10:00:35.123897'],
    ['date', 'time.Date', -1, '1969-12-31'],
    ['time', 'time.MicroTime', 86_400_000_000, '24:00:00'],
    ['interval', 'time.MicroDuration', -90_500_001, '-00:01:30.500001'],
    ['numeric', 'data.VariableScaleDecimal', { scale: 2, value: '/2o=' }, '-1.5'],
    ['jsonb', 'data.Json', '[9007199254740993]', '[9007199254740993]'],
  ]
  const declared = columns.map(([type], i) => `c${i} ${type}`)
  const app = await application(`create table copy (id int primary key, version bigint, ${declared})`)
  const fields = columns.map(([, name], i) => ({ field: `c${i}`, name: `io.debezium.${name}` }))
  const after = { id: 1, ...Object.fromEntries(columns.map(([, , value], i) => [`c${i}`, value])) }
  const payload = { op: 'r', after, source: { connector: 'postgresql', lsn: 7 } }
  await app.send([record('k', { schema: { type: 'struct', fields: [{ field: 'after', fields }] }, payload })])
  await app.drain((t) =>
    t.stream(app.topic, { value: debezium() }).upsert('copy', {
      key: ['id'],
      row: (change) => ({ ...change.row, version: change.position }),
      version: 'version',
      deleted: (change) => change.deleted,
    }),
  )
  expect(await app.deadLetters()).toEqual([])
  const stored = await app.rows(`select ${columns.map((_, i) => `c${i}::text`)} from copy`)
  expect(stored).toEqual([columns.map((column) => column[3])])
})
