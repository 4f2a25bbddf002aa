import { expect, test } from 'vitest'
import { json, tumbling } from '../../src/index.ts'
import { discardLetters, requestReplay } from '../../src/postgres/ledger/letter-actions.ts'
import { eventually } from '../support/eventually.ts'
import { application, record } from './application.ts'

const TOTALS = 'create table totals (id text primary key, cents int check (cents <> 13))'
const ITEMS = 'create table items (id text primary key, n int constraint lucky check (n <> 13))'
const fail = (message) => {
  throw new Error(message)
}
const summed = (stream, add = (sum, n) => sum + n) =>
  stream
    .groupByKey()
    .aggregate('sums', () => 0, add)
    .upsert('totals', { key: 'id', row: (cents) => ({ cents }) })

async function replaying(schema, partitions = 1) {
  const app = await application(schema, partitions)
  return {
    ...app,
    read: (t, options = {}) => t.stream(app.topic, { value: json(), ...options }),
    request: (filter = {}) => requestReplay(app.database, app.id, filter),
  }
}

test("a throw runs the whole stage again in today's code, once however often it is asked for", async () => {
  const app = await replaying(TOTALS, 2)
  const define = (limit) => (t) =>
    summed(app.read(t), (sum, n) => (n > limit ? fail(`above ${limit}`) : sum + n))
  await app.send([1, 200, 2, 3000].flatMap((n) => [record('a', n), record('d', n)]))
  await app.drain(define(100))
  const ids = (await app.deadLetters()).map(({ id }) => id)
  expect(ids).toHaveLength(4)

  await app.request()
  await app.request()
  await app.drain(define(1000))
  expect(await app.rows('select cents from totals')).toEqual([[203], [203]])
  const left = await app.deadLetters()
  expect(left).toMatchObject(Array(2).fill({ reason: 'above 1000', isRequested: false }))
  expect(ids).toEqual(expect.arrayContaining(left.map(({ id }) => id)))

  const worker = app.start(define(Infinity))
  await eventually(() => worker.lines.includes('info: task claimed'))
  await app.request()
  await eventually(async () => (await app.deadLetters()).length === 0)
  await app.request()
  await worker.stop()
  await app.drain(define(Infinity))
  expect(await app.rows('select cents from totals')).toEqual([[3203], [3203]])
})

test('a replay whose commit is lost, or whose letter is discarded meanwhile, has no second effect', async () => {
  const app = await replaying(TOTALS)
  await app.send([record('a', 1), record('a', 20), record('a', 300)])
  await app.drain((t) => summed(app.read(t), (sum, n) => (n > 1 ? fail('no') : sum + n)))
  const [, discarded] = await app.deadLetters()
  await app.request()
  const faults = []
  const sabotage = ({ ledger }) => {
    const commit = ledger.commit.bind(ledger)
    ledger.commit = async (batches, terms) => {
      const { replayed } = batches[0]
      if (replayed.some(({ id }) => id === discarded.id)) {
        faults.push('discard')
        await discardLetters(app.database, app.id, { id: [discarded.id] })
      }
      const rejected = await commit(batches, terms)
      if (replayed.length === 0) return rejected
      faults.push('lost reply')
      return fail('the reply is lost')
    }
  }
  await app.start((t) => summed(app.read(t)), { untilCaughtUp: true }, undefined, sabotage).ended

  expect(faults.sort()).toEqual(['discard', 'lost reply'])
  expect([await app.rows('select cents from totals'), await app.deadLetters()]).toEqual([[[21]], []])
})

test('a rejected row is tried alone, with the other rows and the state of its record left as they are', async () => {
  const app = await replaying(`${TOTALS}; create table log (n int constraint lucky check (n <> 13))`)
  const define = (mend) => (t) => {
    const numbers = app.read(t).flatMapValues((list) => list)
    numbers.mapValues(mend).insert('log', { row: (n) => ({ n }) })
    summed(numbers)
  }
  await app.send([record('a', [1, 13, 2])])
  await app.drain(define((n) => n))
  await app.request()
  await app.drain(define((n) => n))
  expect(await app.deadLetters()).toMatchObject([{ code: 'ROW_REJECTED', isRequested: false }])
  await app.request()
  await app.drain(define(() => fail('worse')))
  expect(await app.deadLetters()).toMatchObject([{ reason: 'worse' }])

  await app.request()
  await app.drain(define((n) => (n === 13 ? 130 : n)))
  expect(await app.rows('select n from log order by 1')).toEqual([[1], [2], [130]])
  expect([await app.rows('select cents from totals'), await app.deadLetters()]).toEqual([[[16]], []])
})

test("a rejected total is written as it was, and isn't added up again", async () => {
  const app = await replaying(TOTALS)
  await app.send([record('a', 10), record('a', 3)])
  await app.drain((t) => summed(app.read(t)))
  expect(await app.rows('select cents from totals')).toEqual([[10]])

  await app.rows('alter table totals drop constraint totals_cents_check')
  await app.request()
  await app.drain((t) => summed(app.read(t)))
  expect(await app.rows('select cents from totals')).toEqual([[13]])
  await app.send([record('a', 1)])
  await app.drain((t) => summed(app.read(t)))
  expect(await app.rows('select cents from totals')).toEqual([[14]])
})

test('a rejected row never replaces what its key has been given since', async () => {
  const app = await replaying(ITEMS)
  const define = (t) => app.read(t).upsert('items', { key: 'id', row: (n) => ({ n: Math.abs(n) }) })
  const keys = ['untouched', 'same batch', 'later run', 'deleted']
  await app.send([...keys.map((key) => record(key, 13)), record('same batch', 1)])
  await app.drain(define)
  await app.send([record('later run', 2), record('deleted', null)])
  await app.drain(define)
  expect((await app.deadLetters()).map(({ isOvertaken }) => isOvertaken)).toEqual([false, true, true, true])

  await app.rows('alter table items drop constraint lucky')
  await app.request()
  await app.drain(define)
  expect(await app.rows('select id, n from items order by n')).toEqual([
    ['same batch', 1],
    ['later run', 2],
    ['untouched', 13],
  ])
  expect(await app.deadLetters()).toEqual([])
})

test.each([[[0, 1]], [[1, 0]]])(
  'two rejected rows of a key end on the newer, replayed in the order %j',
  async (order) => {
    const app = await replaying(
      'create table items (id text primary key, n int constraint small check (n < 10))',
    )
    const define = (t) => app.read(t).upsert('items', { key: 'id', row: (n) => ({ n }) })
    await app.send([record('a', 11), record('a', 12)])
    await app.drain(define)
    const letters = await app.deadLetters()
    await app.request({ id: [letters[0].id] })
    await app.drain(define)

    await app.rows('alter table items drop constraint small')
    for (const index of order) {
      await app.request({
        id: (await app.deadLetters()).filter(({ offset }) => offset === index).map(({ id }) => id),
      })
      await app.drain(define)
    }
    expect([await app.rows('select n from items'), await app.deadLetters()]).toEqual([[[12]], []])
  },
)

test('a replay obeys versions, and is not taken for a duplicate', async () => {
  const app = await replaying(`${ITEMS}; alter table items add version int`)
  const define = (t) =>
    app.read(t).upsert('items', {
      key: 'id',
      version: 'version',
      once: { name: 'events', id: ({ event }) => event },
      row: ({ n, version }) => ({ n, version }),
    })
  const update = (key, event, version, n) => record(key, { event, version, n })
  await app.send([update('a', 'e1', 1, 13), update('b', 'e2', 1, 13), update('b', 'e3', 2, 5)])
  await app.drain(define)
  await app.rows('alter table items drop constraint lucky')
  await app.request()
  await app.drain(define)
  expect(await app.rows('select id, n from items order by id')).toEqual([
    ['a', 13],
    ['b', 5],
  ])
})

test('a late record runs its own branch alone, here with its time mended', async () => {
  const app = await replaying(`${TOTALS}; create table minutes (start bigint primary key, count int)`)
  const define = (time) => (t) => {
    const events = app.read(t, { time })
    summed(events, (sum) => sum + 1)
    events
      .groupByKey()
      .windowedBy(tumbling('1m', { grace: '0s' }))
      .count('minutes')
      .upsert('minutes', { key: ({ start }) => ({ start }), row: (count) => ({ count }) })
  }
  await app.send([record('a', 600_000), record('a', 601)])
  await app.drain(define((time) => time))
  await app.request()
  await app.drain(define((time) => time))
  expect(await app.deadLetters()).toMatchObject([{ code: 'LATE', offset: 1 }])

  await app.request()
  await app.drain(define((time) => (time < 1000 ? 1000 * time : time)))
  expect(await app.rows('select count from minutes')).toEqual([[2]])
  expect([await app.rows('select cents from totals'), await app.deadLetters()]).toEqual([[[2]], []])
})

test('a record is replayed after a repartition, and a timer that threw fires again', async () => {
  const app = await replaying('create table minutes (id text, count int)', 2)
  const define = (isMended) => (t) =>
    app
      .read(t, { time: (time) => time, idleAfter: '1ms' })
      .groupBy('all', () => 7)
      .windowedBy(tumbling('1m', { grace: '0s' }))
      .aggregate(
        'minutes',
        () => 0,
        (count, time) => (time === 70_000 && !isMended ? fail('adder') : count + 1),
      )
      .finals()
      .toStream()
      .insert('minutes', {
        row: (count, { start }) => (isMended ? { id: String(start), count } : fail('row')),
      })
  await app.send(
    [0, 1, 70_000].flatMap((time) => [0, 1].map((partition) => record(null, time, { partition }))),
  )
  await app.drain(define(false))
  await app.send([0, 1].map((partition) => record(null, 70_001, { partition })))
  await app.drain(define(false))
  expect((await app.deadLetters()).map(({ reason }) => reason)).toEqual(['row', 'adder', 'adder'])

  await app.request()
  await app.drain(define(true))
  await app.send([0, 1].map((partition) => record(null, 130_000, { partition })))
  await app.drain(define(true))
  expect(await app.rows('select id, count from minutes order by 1')).toEqual([
    ['0', 4],
    ['60000', 4],
  ])
})

test('a branch that the topology has lost keeps its dead letter, which says so', async () => {
  const app = await replaying(`${ITEMS}; create table log (n int)`)
  await app.send([record('a', 13)])
  await app.drain((t) => app.read(t).upsert('items', { key: 'id', row: (n) => ({ n }) }))
  await app.request()
  await app.drain((t) => app.read(t).insert('log', { row: (n) => ({ n }) }))
  expect(await app.rows('select from log')).toEqual([])
  expect(await app.deadLetters()).toMatchObject([
    { obstacle: expect.stringContaining('no longer has its step') },
  ])
})

test('more failing replays than a flood, and than a page, halt nothing', async () => {
  const app = await replaying('')
  const define = (t) => app.read(t).peek(() => fail('no'))
  await app.send(Array.from({ length: 5100 }, (_, n) => record('a', n)))
  await app.drain(define, { floodCount: Infinity })
  await app.request()
  await app.drain(define, { floodCount: 10 })
  expect(await app.rows('select count(*), bool_or(replay_requested) from millrace.dead_letters')).toEqual([
    [5100, false],
  ])
})

test('dead letters expire only if a time is set, and only those of that age', async () => {
  const app = await replaying('')
  const define = (t) => app.read(t).peek(() => fail('no'))
  await app.send([record('old', 1), record('new', 2)])
  await app.drain(define)
  await app.rows(
    `update millrace.dead_letters set created_at = now() - interval '10 years' where "offset" = 0`,
  )
  await app.drain(define)
  expect(await app.deadLetters()).toHaveLength(2)

  app.start(define, { deadLetterKeepMs: 3_600_000 })
  await eventually(async () => (await app.deadLetters()).length < 2)
  expect(await app.deadLetters()).toMatchObject([{ offset: 1 }])
})

test('a replayed row stays a dead letter where the version that overtook it may have left its value out', async () => {
  const app = await replaying(`${ITEMS}; alter table items add version int, add body text`)
  const read = (t) =>
    app.read(t).upsert('items', {
      key: 'id',
      version: 'version',
      row: ({ throws, ...row }) => (throws && !isMended ? fail('no') : row),
    })
  let isMended = false
  const history = (key, second) => [
    record(key, { version: 1, n: 1, body: 'old' }),
    record(key, { version: 2, ...second }),
    record(key, { version: 3, n: 3 }),
  ]
  await app.send([
    ...history('rejected', { n: 13, body: 'new' }),
    ...history('threw', { n: 2, body: 'new', throws: true }),
    ...history('same', { n: 13, body: 'old' }),
  ])
  await app.drain(read)
  await app.database.query('alter table items drop constraint lucky')
  isMended = true
  await app.request()
  await app.drain(read)
  const doubt = { code: 'COLUMNS_IN_DOUBT', reason: expect.stringContaining('left out body,') }
  expect(await app.deadLetters()).toMatchObject([1, 4].map((offset) => ({ offset, ...doubt })))

  await app.database.query("update items set body = 'new' where id = 'threw'")
  await app.request()
  await app.drain(read)
  expect(await app.deadLetters()).toMatchObject([{ offset: 1 }])
  expect(await app.rows('select distinct version, n from items')).toEqual([[3, 3]])
})

test('a rejected tombstone never deletes a later version of its row', async () => {
  const app = await replaying(`create table items (id text primary key, version int);
    insert into items values ('back', 1), ('gone', 1);
    create table uses (id text references items); insert into uses select id from items`)
  const define = (t) =>
    app.read(t).upsert('items', { key: 'id', version: 'version', row: (version) => ({ version }) })
  await app.send([record('back', null), record('gone', null)])
  await app.drain(define)
  await app.send([record('back', 2)])
  await app.drain(define)
  await app.rows('delete from uses')
  await app.request()
  await app.drain(define)
  expect([await app.rows('select * from items'), await app.deadLetters()]).toEqual([[['back', 2]], []])
})
