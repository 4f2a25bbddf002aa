import { expect, test } from 'vitest'
import { json, output } from '../../src/index.ts'
import { discardLetters, requestReplay } from '../../src/postgres/ledger/letter-actions.ts'
import { readReplays, sendReplayed } from '../../src/postgres/ledger/replays.ts'
import { eventually } from '../support/eventually.ts'
import { freshFolder } from '../support/millrace.ts'
import { application, record } from './application.ts'

const LOG = 'create table log (place serial, key text, n int constraint lucky check (n <> 13))'

async function holding() {
  const app = await application(LOG)
  return {
    ...app,
    define:
      (bad = [], options = { onDeadLetter: 'hold-key' }) =>
      (t) =>
        t.stream(app.topic, { value: json(), ...options }).insert('log', {
          row(n, key) {
            if (bad.includes(n)) throw new Error(`bad ${n}`)
            return { key, n }
          },
        }),
    log: async () => (await app.rows('select key || n from log order by place')).flat().join(' '),
    replay: () => requestReplay(app.database, app.id, {}),
    discard: () => discardLetters(app.database, app.id, {}),
  }
}

test("a key's later records wait behind its dead letter, and go on in order after a replay or a discard", async () => {
  const app = await holding()
  await app.send([
    record('a', 1),
    record('a', 2),
    record('a', 3),
    record('b', 1),
    record('a', 4),
    record('a', 5),
  ])
  await app.drain(app.define([2, 4]))
  await app.replay()
  await app.drain(app.define([2, 4]))
  expect(await app.log()).toBe('a1 b1')

  await app.replay()
  await app.send([record('a', 6)])
  await app.drain(app.define([4]), {}, freshFolder())
  expect(await app.log()).toBe('a1 b1 a2 a3')
  expect(await app.deadLetters()).toMatchObject([{ offset: 4, holdsKey: true }])

  const worker = app.start(app.define([4]))
  await app.discard()
  await app.send([record('a', 7)])
  await eventually(async () => expect(await app.log()).toBe('a1 b1 a2 a3 a5 a6 a7'))
  await worker.stop()
  expect(await app.deadLetters()).toEqual([])
})

test('bytes that cannot be read hold their key too, and a record without a key holds nothing', async () => {
  const app = await holding()
  await app.send([
    { key: 'a', value: '{' },
    record('a', 1),
    { key: null, value: '{' },
    record(null, 2),
    record('b', 3),
  ])
  await app.drain(app.define())
  expect(await app.rows('select n from log order by 1')).toEqual([[2], [3]])
  await app.discard()
  await app.drain(app.define())
  expect(await app.rows('select n from log order by 1')).toEqual([[1], [2], [3]])
})

test('a row that Postgres rejects undoes its whole record and holds its key, also behind a repartition', async () => {
  const app = await holding()
  const define = (t) =>
    t
      .stream(app.topic, { value: json() })
      .selectKey((_, key) => key.toUpperCase())
      .process('sums', {
        state: { initial: () => 0 },
        outputs: { sums: output() },
        onDeadLetter: 'hold-key',
        onRecord(n, context) {
          context.state += n
          context.emit.sums(context.state)
        },
      })
      .sums.insert('log', { row: (n, key) => ({ key, n }) })
  await app.send([
    record('a', 10),
    record('a', 3),
    record('a', 1),
    record('b', 13),
    record('b', 2),
    record('c', 5),
  ])
  await app.drain(define)
  await app.replay()
  await app.drain(define)
  expect(await app.log()).toBe('A10 C5')
  const letters = await app.deadLetters()
  expect(letters).toMatchObject(Array(2).fill({ code: 'ROW_REJECTED', holdsKey: true }))

  await discardLetters(app.database, app.id, { key: 'B' })
  await app.drain(define)
  await app.rows('alter table log drop constraint lucky')
  await app.replay()
  await app.drain(define)
  expect(await app.log()).toBe('A10 C5 B2 A13 A14')
})

test('at the limit the task pauses and says why, and a discard lets it go on', async () => {
  const app = await holding()
  await app.send([1, 2, 3, 4].map((n) => record('a', n)))
  await expect(app.drain(app.define([1]), { holdLimit: 2 })).rejects.toMatchObject({ code: 'HOLD_LIMIT' })
  await app.discard()
  await app.drain(app.define([1]), { holdLimit: 2 })
  expect(await app.log()).toBe('a2 a3 a4')
})

test('a deploy without the option is refused, since records may be waiting', async () => {
  const app = await holding()
  await app.drain(app.define())
  await expect(app.drain(app.define([], {}))).rejects.toMatchObject({ code: 'PLAN_CONFLICT' })
})

test('a discard that comes while a replay is failing still releases the key', async () => {
  const app = await holding()
  await app.send([record('a', 1), record('a', 2)])
  await app.drain(app.define([1]))
  await app.replay()
  const [{ id }] = await readReplays(app.database, app.id, [app.topic], 0)
  await app.discard()
  const sent = []
  const pipeline = { send: ({ text, parameters }) => sent.push(app.database.query(text, parameters)) }
  const failure = { step: 'insert log', code: 'CALLBACK_THREW', reason: 'bad 1' }
  sendReplayed(pipeline, app.id, [{ replayed: [{ id, failure }] }])
  await Promise.all(sent)
  await app.drain(app.define([1]))
  expect(await app.log()).toBe('a2')
})

test('keys can be held again after their records were given up', async () => {
  const app = await holding()
  await app.send([record('a', 1), record('a', 2)])
  await app.drain(app.define([1]))
  await app.drain((t) => [app.define([], {})(t), t.retire(`${app.topic}.held`)])
  await app.send([3, 4, 5].map((n) => record('a', n)))
  await app.drain(app.define([4]))
  expect(await app.log()).toBe('a3')
  await app.replay()
  await app.drain(app.define())
  expect(await app.log()).toBe('a3 a1 a4 a5')
})
