import { expect, test } from 'vitest'
import { reset } from '../../src/control/reset/reset.ts'
import { json, tumbling } from '../../src/index.ts'
import { Coordinator } from '../../src/kafka/group/coordinator.ts'
import { eventually } from '../support/eventually.ts'
import { freshFolder } from '../support/millrace.ts'
import { application, record } from './application.ts'
import { target } from './control.ts'

const dryRun = false

test('a rewind is refused over state, and with that cleared gives what a first run would', async () => {
  const app = await application('create table sums (id text primary key, sum int)', 2)
  let factor = 1
  const define = (t) =>
    t
      .stream(app.topic, { value: json(), time: ({ at }) => at })
      .groupBy('by-kind', ({ kind }) => kind)
      .windowedBy(tumbling('1s'))
      .aggregate(
        'sum',
        () => 0,
        (sum, { n }) => sum + factor * n,
      )
      .upsert('sums', { key: ({ key, start }) => ({ id: `${key}${start}` }), row: (sum) => ({ sum }) })
  const on = target(app, define)
  const sums = async () => (await app.rows('select * from sums order by id')).join(' ')
  const event = (partition, kind, n, at) => record('k', { kind, n, at }, { partition })
  await app.send([
    event(0, 'a', 1, 0),
    event(1, 'a', 2, 10),
    event(1, 'b', 4, 20),
    { value: 'broken', partition: 1 },
  ])
  await app.send([event(0, 'a', 8, 9000), event(1, 'b', 16, 9000)])
  const staleDisk = freshFolder()
  await app.drain(define, {}, staleDisk)
  const worker = app.start(define)
  expect(await sums()).toBe('a0,3 a9000,8 b0,4 b9000,16')

  await expect(reset(...on, { target: 'start', dryRun })).rejects.toThrow('would count twice in sum')
  const request = { target: 'start', clearState: true, dryRun } as const
  const rehearsal = await eventually(() => reset(...on, { ...request, dryRun: true }))
  expect(rehearsal.moves.map(({ from, to }) => [from, to]).join(' ')).toBe('2,0 4,0')
  expect(await app.rows('select count(*) from millrace.audit')).toEqual([[0]])
  const [before] = await app.deadLetters()

  await eventually(() =>
    expect(worker.lines.filter((line) => JSON.stringify(line).includes('task claimed'))).toHaveLength(4),
  )
  factor = 10
  expect(await eventually(() => reset(...on, request))).toEqual(rehearsal)
  // Any new record makes the owners commit, and so meet the fence.
  await app.send([event(0, 'a', 32, 9000), event(1, 'b', 32, 9000)])
  await eventually(async () => expect(await sums()).toBe('a0,30 a9000,400 b0,40 b9000,480'))
  await worker.stop()
  await app.send([event(0, 'a', 1, 9000)])
  await app.drain(define, {}, staleDisk)
  expect(await sums()).toBe('a0,30 a9000,410 b0,40 b9000,480')
  const letters = await app.deadLetters()
  expect(letters.map(({ offset, id }) => [offset, id > before!.id])).toEqual([[2, true]])
  expect(await app.rows('select action from millrace.audit')).toEqual([['reset']])

  await app.database.query(`insert into millrace.outbox values ($1, 1, 0, 999, '999.x', 1, '')`, [app.id])
  await expect(reset(...on, request)).rejects.toThrow('output still waits')
})

test('a cutover starts at the offsets of a group, and later moves respect inserts and the dedup log', async () => {
  const app = await application('create table log (n int); create table guarded (n int)')
  const row = (n) => ({ n })
  const define = (t) => {
    const all = t.stream(app.topic, { value: json() })
    all.insert('log', { row })
    all.insert('guarded', { row, once: { name: 'n', id: (n) => n } })
  }
  const on = target(app, define)
  const numbers = async (table) => (await app.rows(`select n from ${table} order by n`)).join('')
  const now = Date.now()
  await app.send([0, 1, 2, 3].map((n) => record('k', n, { timestamp: now + n })))
  const group = `${app.id}-old`
  await expect(reset(...on, { target: { group }, dryRun })).rejects.toMatchObject({ code: 'OFFSET_MISSING' })
  const old = new Coordinator({
    settings: on[1].kafka,
    groupId: group,
    instanceId: '',
    sessionTimeoutMs: 9000,
    stuckAfterMs: 9000,
  })
  const nobody = { instanceId: null, memberId: '', generation: -1 }
  expect(await old.commit(nobody, [{ topic: app.topic, partition: 0, offset: 2 }])).toBe(0)
  old.close()
  expect((await reset(...on, { target: { group }, dryRun })).moves).toMatchObject([{ from: null, to: 2 }])
  await app.drain(define)
  expect(await numbers('log')).toBe('23')

  const back = { target: { time: now + 1 }, dryRun }
  await expect(reset(...on, back)).rejects.toThrow('log would get each record a second time')
  await reset(...on, { ...back, allowDuplicates: true })
  await app.drain(define)
  expect([await numbers('log'), await numbers('guarded')]).toEqual(['12233', '123'])
  await reset(...on, { target: { offset: 3 }, allowDuplicates: true, clearDedup: true, dryRun })
  await app.drain(define)
  expect(await numbers('guarded')).toBe('1233')

  await app.send([record('k', 4)])
  await expect(reset(...on, { target: { offset: 6 }, dryRun })).rejects.toMatchObject({
    code: 'OFFSET_OUT_OF_RANGE',
  })
  expect((await reset(...on, { target: 'end', dryRun })).effects[0]).toContain('passed over: 1')
  await app.send([record('k', 5)])
  await app.drain(define)
  expect(await numbers('guarded')).toBe('12335')
  const other = target(app, (t) => t.stream(app.topic, { value: json() }).groupByKey().count('n'))
  await expect(reset(...other, { target: 'end', dryRun })).rejects.toThrow('last ran with other steps')
})
