import pg from 'pg'
import { expect, onTestFinished, test } from 'vitest'
import { eventually } from '../support/eventually.ts'
import { KB, load, MB } from './load.ts'

const padded = (bytes) => () => ({ padding: 'x'.repeat(bytes) })
const failed = ({ meter }) => meter.commits.filter(({ error }) => error)

test('a fast source: 256 full partitions share one budget, and the worker stays healthy', async () => {
  const app = await load(256)
  await app.send(40, undefined, padded(4 * KB))
  // Two batches and one fetch hold the records of about 60 partitions. The others have to wait.
  app.meter.gate = eventually(() => app.meter.refused.size >= 180)
  const worker = app.start({ queueBytes: MB, maxBatch: 500 })
  await app.meter.gate
  await app.finish()
  expect(worker.transitions()).toEqual([])
})

test('a slow sink: batches shrink, and all returns to health with the sink', async () => {
  const app = await load(2)
  await app.trigger('perform pg_sleep(0.002)')
  await app.send(4000, undefined, padded(KB))
  const worker = app.start({ queueBytes: MB, minBatch: 20, maxBatch: 400, slowCommitMs: 150, rampMs: 100 })
  await worker.reaches('slowed')
  expect(worker.worker.condition).toMatchObject({ state: 'slowed', bottleneck: 'sink' })
  await eventually(() => app.meter.commits.slice(1).some(({ records }) => records <= 100))
  expect(app.meter.refused.size).toBe(2)

  const before = app.meter.commits.length
  await app.trigger('null')
  await app.finish()
  await worker.reaches('healthy')
  expect(app.meter.commits.slice(before).map(({ records }) => records)).toContain(400)
  expect(worker.transitions().slice(0, 2)).toEqual(['slowed', 'healthy'])
})

test('a sink that fails now and then: no record is blamed', async () => {
  const app = await load(3)
  await app.rows('create sequence rows')
  await app.trigger(`case nextval('rows') % 1500
    when 400 then raise 'hiccup' using errcode = 'XX000';
    when 800 then raise 'no memory' using errcode = '53200';
    when 1200 then perform pg_terminate_backend(pg_backend_pid());
    else null; end case`)
  await app.send(1500)
  app.start({ maxBatch: 100 })
  await app.finish()
  const messages = failed(app).map(({ error }) => error.message)
  for (const cause of [/hiccup/, /no memory/, /not available/]) expect(messages.join()).toMatch(cause)
  expect(await app.deadLetters()).toEqual([])
})

test('sudden large records: 5 MB among 1 KB pass every limit, alone', async () => {
  const app = await load(1, { 'max.message.bytes': `${8 * MB}` })
  const isLarge = (n) => n % 200 >= 197
  await app.send(600, [0], (n) => ({ note: 'x'.repeat(isLarge(n) ? 5 * MB : KB) }))
  app.start({ queueBytes: MB, batchBytes: MB })
  await app.finish()
  expect([app.meter.largestFetch > 5 * MB, app.meter.refused.size]).toEqual([true, 1])
  expect(Math.max(...app.meter.commits.map(({ bytes }) => bytes))).toBeLessThan(6 * MB + KB)
  expect(await app.rows(`select count(*) from log where length(note) = ${5 * MB}`)).toEqual([[9]])
})

test('a hot partition: the others are served while it holds the whole budget', async () => {
  const app = await load(4)
  await app.send(10)
  app.start({ queueBytes: MB, minBatch: 20, maxBatch: 20 })
  await app.finish()
  // At this pace the first 1,000 take 20 s, far longer than the sends below.
  await app.send(1500, [0], () => ({ sleep: 20, ...padded(2 * KB)() }))
  await eventually(() => app.meter.refused.has(0))
  for (const sent of [40, 70, 100]) {
    await app.send(30, [1, 2, 3])
    await eventually(async () => expect((await app.offsets()).slice(1)).toEqual([sent, sent, sent]))
  }
  expect((await app.offsets())[0]).toBeLessThan(1000)
  app.meter.sleeps = false
  await app.finish()
})

test('a stuck partition: its lock holds up no other, and is never a failing record', async () => {
  const app = await load(3)
  await app.send(10)
  const worker = app.start({ lockMs: 200, rampMs: 100 })
  await app.finish()
  const locker = new pg.Client(app.url)
  onTestFinished(() => locker.end())
  await locker.connect()
  await locker.query("begin; select from totals where key = '0-0' for update")
  await app.send(10)
  await eventually(() => failed(app).length > 5)
  expect(worker.worker.condition).toMatchObject({
    state: 'paused',
    cause: expect.stringContaining('LOCK_TIMEOUT'),
  })

  const before = app.meter.commits.length
  await app.send(10)
  await eventually(async () => expect(await app.offsets()).toEqual([10, 30, 30]))
  const shared = app.meter.commits.slice(before).filter(({ terms }) => !terms.isApart)
  expect(new Set(shared.flatMap(({ tasks }) => tasks))).toEqual(new Set(['1-1', '1-2']))
  await locker.query('commit')
  await app.finish()
  expect(await app.deadLetters()).toEqual([])
})

test('a retry storm: 64 tasks whose every row fails keep to the budget, and make no dead letter', async () => {
  const app = await load(64)
  await app.send(20)
  await app.trigger("raise 'out of order' using errcode = 'XX000'")
  const startedAt = performance.now()
  const worker = app.start({ retryBudget: 40, sinkFailures: 2, rampMs: 100 })
  const retries = () => app.meter.commits.filter(({ terms }) => terms.isApart)
  await worker.reaches('paused')
  await eventually(
    () => retries().length >= 160 && new Set(retries().flatMap(({ tasks }) => tasks)).size === 64,
  )
  expect(retries().length).toBeLessThanOrEqual(40 + (40 * (performance.now() - startedAt)) / 1000)

  await app.trigger('null')
  await app.finish()
  await worker.reaches('healthy')
  expect(await app.deadLetters()).toEqual([])
})

test.each([
  ["raise 'poison' using errcode = 'MR001'", 'MR001'],
  ['perform pg_sleep(60)', '57014'],
])('a row that fails by itself (%s) is a dead letter after five attempts alone', async (failure, state) => {
  const app = await load(2)
  await app.rows('create sequence attempts')
  await app.trigger(`if new.n = 2 then perform nextval('attempts'); ${failure}; end if`)
  await app.send(8)
  app.start({ statementMs: 150, lockMs: 50 })
  await app.finish([2])
  expect(await app.deadLetters()).toMatchObject([
    { partition: 0, offset: 2, code: 'ROW_FAILED', reason: expect.stringContaining(state) },
  ])
  expect((await app.rows('select last_value from attempts'))[0][0]).toBeGreaterThanOrEqual(5)
})

test('a row whose table partition is missing waits for it, though its neighbours succeed', async () => {
  const app = await load()
  await app.rows('alter table log rename to model')
  await app.rows('create table log (like model including identity) partition by range (n)')
  await app.rows('create table early partition of log for values from (0) to (19)')
  await app.send(20)
  app.start()
  await eventually(() => failed(app).length > 5)
  await app.rows('create table late partition of log default')
  await app.finish()
})

test.each([
  ['cannot be decoded', { value: '{' }, 'JSON'],
  ['are rejected', { note: 'bad' }, 'check constraint'],
])(
  'a flood of records that %s halts its task, and a restart commits no more of it',
  async (_, bad, reason) => {
    const app = await load(2)
    await app.rows("alter table log add check (note <> 'bad')")
    await app.send(300, [0], () => bad)
    await app.send(20, [1])
    const settings = { floodCount: 100, minBatch: 30, maxBatch: 30, untilCaughtUp: true }
    const counts = []
    for (let run = 0; run < 2; run++) {
      const worker = app.start(settings)
      await expect(worker.ended).rejects.toMatchObject({ code: 'DEAD_LETTER_FLOOD' })
      expect(worker.transitions()).toEqual(['halted'])
      counts.push((await app.deadLetters()).length)
    }
    expect(counts[0]).toBeLessThan(50)
    expect([counts[1], await app.offsets()]).toEqual([counts[0], [counts[0], 20]])
    expect(await app.rows("select action, details->>'reason' from millrace.audit limit 1")).toEqual([
      ['halt', expect.stringContaining(reason)],
    ])
    if (!bad.note) return

    await app.rows('alter table log drop constraint log_note_check')
    await app.start(settings).ended
    await app.finish([...Array(counts[0]).keys()])
  },
)

test('a rate limit holds over all partitions, and starves none', async () => {
  const app = await load(4)
  await app.send(500)
  const startedAt = performance.now()
  // No task gets a head start by opening first.
  const { worker } = app.start({}, { rate: 0.001 })
  await eventually(() => worker.figures().tasks.filter(({ status }) => status === 'running').length === 4)
  worker.tune({ rates: { [app.topic]: 1000 } })
  const early = await eventually(async () => {
    const offsets = await app.offsets()
    return offsets.some((at) => at >= 300) && offsets
  })
  expect(Math.min(...early)).toBeGreaterThan(2)
  await app.finish()
  expect(performance.now() - startedAt).toBeGreaterThan(1890)
})

test.each(['drop-oldest', 'drop-newest', { sample: 0.05 }])(
  'a lossy source (%j) sheds only under pressure, and every commit accounts for its offsets',
  async (lossy) => {
    const app = await load()
    const settings = { partitionBytes: 64 * KB, maxBatch: 500 }
    const accounts = async () =>
      (
        await app.rows(`select (positions->'${app.topic}'->>'offset')::int as at, dropped, (select count(*) from log)
          from millrace.tasks`)
      )[0]
    await app.send(3000, [0], padded(2 * KB))
    await app.start({ ...settings, untilCaughtUp: true }, { lossy }).ended
    expect(await accounts()).toEqual([3000, 0, 3000])

    await app.send(5000, [0], padded(2 * KB))
    const worker = app.start({ ...settings, maxWaitMs: 100 }, { lossy, rate: 2000 })
    const readings = []
    await eventually(async () => readings.push(await accounts()) && readings.at(-1)[0] === 8000)
    expect(readings.filter(([at, dropped, logged]) => at !== dropped + logged)).toEqual([])
    expect(readings.at(-1)[1]).toBeGreaterThan(0)
    expect(worker.transitions()[0]).toBe('slowed')
  },
)
