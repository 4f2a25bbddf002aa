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
