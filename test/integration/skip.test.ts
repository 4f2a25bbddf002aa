import { expect, test } from 'vitest'
import { skipRecord } from '../../src/control/skip.ts'
import { traceKey } from '../../src/control/trace.ts'
import { json, output } from '../../src/index.ts'
import { addPause, liftHolds } from '../../src/postgres/ledger/holds.ts'
import { requestReplay } from '../../src/postgres/ledger/letter-actions.ts'
import { eventually } from '../support/eventually.ts'
import { application, record } from './application.ts'
import { target } from './control.ts'

const TABLE = 'create table seen (id text primary key, list text)'
const ALL = { topic: null, partition: null }

const listing =
  (topic, options = {}) =>
  (t) =>
    t
      .stream(topic, { value: json() })
      .process('list', {
        ...options,
        state: { initial: () => [] },
        outputs: { list: output() },
        onRecord(value, { state, emit }) {
          state.push(value)
          emit.list(state.join(''))
        },
      })
      .list.upsert('seen', { key: 'id', row: (list) => ({ list }) })

test('a record ahead of its task becomes one dead letter, beside a worker, and a replay runs it', async () => {
  const app = await application(TABLE)
  const define = listing(app.topic)
  const on = target(app, define)
  const skip = (offset, dryRun = false) =>
    skipRecord(...on, { topic: app.topic, partition: 0, offset, dryRun })
  await app.drain(define)
  await addPause(app.database, app.id, ALL)
  const worker = app.start(define)
  await eventually(() => expect(worker.worker.condition.state).toBe('paused'))
  await app.send([record('a', 1), record('a', 2), record('a', 3), record('a', 4), record('b', 5)])

  expect(await skip(1, true)).toEqual({ task: '1-0', before: 1, holdsKey: false })
  await skip(2)
  await skip(2)
  await expect(skip(5)).rejects.toMatchObject({ code: 'RECORD_MISSING' })
  const trace = () => traceKey(...on, { key: 'a', depth: 100, limit: 3 })
  expect((await trace()).records.map(({ status }) => status)).toEqual(['unread', 'unread', 'unread'])
  await liftHolds(app.database, app.id, ALL)
  await eventually(async () =>
    expect(await app.rows("select list from seen where id = 'a'")).toEqual([['124']]),
  )
  expect(await app.deadLetters()).toMatchObject([
    { offset: 2, code: 'SKIPPED', key: Buffer.from('a'), value: Buffer.from('3') },
  ])
  await expect(skip(2)).rejects.toMatchObject({ code: 'RECORD_COMMITTED' })
  expect(await trace()).toMatchObject({
    isPartial: true,
    records: [
      { offset: 1, status: 'committed' },
      { offset: 2, status: 'dead', letters: [{ code: 'SKIPPED' }] },
      { offset: 3, status: 'committed' },
    ],
    state: [{ store: 'list', key: 'a', value: [1, 2, 4] }],
    rows: [{ table: 'seen', row: { id: 'a', list: '124' } }],
  })

  await worker.stop()
  await requestReplay(app.database, app.id, {})
  await app.drain(define)
  expect(await app.rows("select list from seen where id = 'a'")).toEqual([['1243']])
  expect(await app.deadLetters()).toEqual([])
})

test('a skipped record holds its key, even if it has first waited behind another', async () => {
  const app = await application(TABLE)
  const define = listing(app.topic, { onDeadLetter: 'hold-key' })
  const on = target(app, define)
  await app.drain(define)
  await app.send([1, 2, 3, 4, 5].map((value) => record('a', value)))
  for (const offset of [1, 3])
    await skipRecord(...on, { topic: app.topic, partition: 0, offset, dryRun: false })
  for (const [list, offsets] of [
    ['1', [1]],
    ['123', [3]],
    ['12345', []],
  ]) {
    await app.drain(define)
    expect(await app.rows('select list from seen')).toEqual([[list]])
    expect((await app.deadLetters()).map(({ offset }) => offset)).toEqual(offsets)
    await requestReplay(app.database, app.id, {})
  }
})
