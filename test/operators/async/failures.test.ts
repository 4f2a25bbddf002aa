import { expect, test } from 'vitest'
import { json, topology } from '../../../src/index.ts'
import { Random } from '../../simulation/world/random.ts'
import { drive, enriched, failure, numbered, service } from './service.ts'

test.each([1, 5, 300])(
  'a service that goes down with %i calls to make causes no dead letter',
  async (count) => {
    let isDown = false
    const { call, calls } = service((n) => (isDown ? failure() : n))
    const driver = await drive(enriched(call))
    await driver.send('in', numbered(10))
    isDown = true
    await driver.send('in', numbered(count))
    await driver.advance('1m')
    // No more than about one a second for each of a few calls, and for all of many.
    expect(calls.length).toBeLessThan(count > 16 ? 150 : 20 + 100 * count)
    isDown = false
    await driver.advance('10s')
    expect(driver.deadLetters()).toEqual([])
    expect(driver.values()).toHaveLength(10 + count)
  },
)

test('calls that end while the service goes down show nothing against the others', async () => {
  let isDown = false
  const { call, calls } = service(() => (isDown ? failure() : undefined))
  const driver = await drive(enriched(call))
  await driver.send('in', numbered(3))
  isDown = true
  calls[2].resolve(2)
  calls[1].reject(failure())
  await driver.settle()
  calls[0].resolve(0)
  await driver.advance('1m')
  expect(calls.length).toBeGreaterThan(20)
  expect(driver.deadLetters()).toEqual([])
})

test('poison among calls that succeed is a dead letter under its own record, and its key goes on', async () => {
  const { call, calls } = service((n) => (n === 1 ? failure() : n))
  const driver = await drive(enriched(call))
  await driver.send(
    'in',
    numbered(4, (n) => 'abbc'[n]),
  )
  await driver.advance('5s')
  const record = { topic: 'in', partition: 0, offset: 1, key: Buffer.from('b'), value: Buffer.from('1') }
  expect(driver.deadLetters()).toMatchObject([
    { ...record, code: 'CALL_FAILED', reason: 'it failed (attempt 5)' },
  ])
  expect(driver.values()).toEqual([0, 3, 2])
  expect(calls).toHaveLength(3 + 5)
})

test('a call that fails alone waits for another to succeed', async () => {
  const driver = await drive(enriched(service((n) => (n === 0 ? undefined : n)).call, { timeout: '1s' }))
  await driver.send('in', numbered(1))
  await driver.advance('1m')
  expect(driver.deadLetters()).toEqual([])
  await driver.send('in', numbered(1, undefined, 1))
  await driver.advance('15s')
  expect(driver.deadLetters()).toMatchObject([{ offset: 0, code: 'CALL_TIMEOUT' }])
})

test('a run of poison that looks like an outage is got past', async () => {
  const driver = await drive(enriched(service((n) => (n < 30 ? failure() : n)).call))
  await driver.send('in', numbered(60))
  await driver.advance('1m')
  expect(driver.values()).toHaveLength(30)
  expect(driver.deadLetters()).toHaveLength(30)
})

test('a service that fails half of its calls at random causes no dead letter', async () => {
  const random = new Random(1)
  const driver = await drive(enriched(service((n) => (random.chance(0.5) ? failure() : n)).call))
  await driver.send('in', numbered(1000))
  await driver.advance('2m')
  expect(driver.values()).toHaveLength(1000)
})

test.each([
  ['status 422', { response: { status: 422 } }, undefined, 1],
  ['status 503', { statusCode: 503 }, undefined, 0],
  ['a refused connection', { cause: { code: 'ECONNREFUSED' } }, undefined, 0],
  ["'dead-letter'", { status: 503 }, (_, { status }) => (status === 503 ? 'dead-letter' : undefined), 1],
  ["'retry'", { status: 422 }, () => 'retry', 0],
  ['retryAfter', {}, () => ({ retryAfter: '2s' }), 0],
  ['an onError that throws', {}, (error) => error.response.status, 0],
  ['an onError that gives nonsense', {}, () => 'drop', 0],
])('%s decides whose fault it is', async (_, fields, onError, dead) => {
  const { call, calls } = service((n) => (n === 0 ? failure(fields) : n))
  const driver = await drive(enriched(call, { onError: onError as never }))
  await driver.send('in', numbered(3))
  await driver.advance('1m')
  expect(driver.deadLetters()).toHaveLength(dead)
  expect(calls.length > 3).toBe(dead === 0)
})

test('a result that is missing or cannot be kept is a dead letter', async () => {
  const driver = await drive(enriched(async (n) => [undefined, new URL('a:b')][n]))
  await driver.send('in', numbered(2))
  expect(driver.deadLetters().map(({ code }) => code)).toEqual(['CALLBACK_NO_RESULT', 'STATE_UNSTORABLE'])
})

test.each([{}, { orderBy: (n) => n }])(
  'refused calls are a flood at the same share as other dead letters (%o)',
  async (options) => {
    const app = enriched(service((n) => (n % 5 < 3 ? failure({ status: 400 }) : n)).call, options)
    const driver = await drive(app, { partitions: 2, settings: { floodCount: 100 } })
    await expect(driver.send('in', numbered(400))).rejects.toMatchObject({ code: 'DEAD_LETTER_FLOOD' })
  },
)

test.each([
  [{ concurrency: 0 }, /concurrency of ask must be a whole number/],
  [{ rate: -1 }, /rate of ask/],
  [{ attempts: 1 }, /2 or more/],
  [{ timeout: 3000 }, /timeout of ask must be a duration/],
  [{ onError: async () => {} }, /must not be async/],
  [{ retries: 3 }, /no option "retries"/],
])('%o is refused', (options, message) => {
  expect(() => enriched(async () => 1, options as never)).toThrow(message)
})

test("'hold-key' straight after a call is refused, since it could not hold", async () => {
  const app = topology('calls', (t) => {
    t.stream('in', { value: json() })
      .mapAsync('ask', async () => 1)
      .process('hold', { onDeadLetter: 'hold-key', onRecord() {} })
  })
  await expect(drive(app)).rejects.toThrow(/put a repartition between them/)
})
