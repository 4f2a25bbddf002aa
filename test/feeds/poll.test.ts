import { expect, test, vi } from 'vitest'
import { Unreachable } from '../../src/error.ts'
import { json } from '../../src/index.ts'
import { retryAfterMs } from '../../src/pressure/retry-after.ts'
import { eventually } from '../support/eventually.ts'
import { feedRig, upTo } from './rig.ts'

/** A source of the numbers below `count`, whose cursor is the next one. */
const numbers = (count) => (cursor, size) => {
  const items = upTo(Math.min(count, cursor + size), cursor)
  return { items, next: cursor + items.length }
}
const polling =
  (page, options = {}) =>
  (t) =>
    t.poll('api', { to: 'items', start: 0, page, every: '100ms', timeout: '1h', ...options })

test('pages grow, go through the stages downstream, and resume from the cursor', async () => {
  const rig = feedRig()
  const page = vi.fn(numbers(3000))
  const define = (source) => (t) => {
    polling(source, { key: (n) => `k${n % 3}`, time: (n) => new Date(n) })(t)
    t.stream('items', { value: json() }).insert('seen', { row: (n) => ({ n }) })
  }
  await rig.catchUp(define(page))
  expect(page.mock.calls.slice(0, 6).map(([, size]) => size)).toEqual([100, 200, 400, 800, 1000, 1000])
  await rig.catchUp(define(numbers(3005)))
  expect(rig.values()).toEqual(upTo(3005))
  expect(rig.records()[7]).toMatchObject({ key: Buffer.from('k1'), timestamp: 7 })
  expect((await rig.ledger.rows()).find(({ positions }) => positions.items).positions.items.offset).toBe(3005)
})

test('a last page with no cursor gives each item once, as it grows and as it becomes several', async () => {
  const rig = feedRig()
  const source = (count) => (cursor, size) => ({
    items: numbers(count)(cursor, size).items,
    next: cursor + size < count ? cursor + size : null,
  })
  for (const [count, pageSize] of [
    [15, 10],
    [15, 10],
    [18, 10],
    [19, 3],
    [40, 10],
  ]) {
    await rig.catchUp(polling(source(count), { pageSize }))
    expect(rig.values()).toEqual(upTo(count))
  }
})

test.each([
  ['stays', (cursor) => ({ items: [cursor], next: Math.min(cursor + 1, 2) })],
  ['goes in a circle', (cursor) => ({ items: [cursor], next: (cursor + 1) % 3 })],
])('a cursor that %s is noticed, and repeats nothing', async (_name, page) => {
  const rig = feedRig()
  await expect(rig.catchUp(polling(page), { failFast: true })).rejects.toMatchObject({ code: 'CURSOR_STUCK' })
  expect(rig.values()).toEqual([0, 1])
})

test('Retry-After is obeyed, by the next owner too', async () => {
  const rig = feedRig()
  const asked = []
  const page = (cursor, size) => {
    if (asked.push(rig.clock.now()) === 1)
      throw new Response('', { status: 429, headers: { 'Retry-After': '8' } })
    return numbers(5)(cursor, size)
  }
  const first = rig.start(polling(page))
  await eventually(async () => (await rig.ledger.rows())[0].logBytes > 0)
  await first.stop()
  await rig.catchUp(polling(page))
  expect(asked[1] - asked[0]).toBeGreaterThanOrEqual(8000)
  expect(rig.values()).toEqual(upTo(5))
})

test.each([
  [{ response: { headers: { 'retry-after': '2' } } }, 2000],
  [{ headers: new Headers({ 'retry-after': 'Thu, 01 Jan 1970 00:01:00 GMT' }) }, 59_000],
  [{ retryAfter: 1e9 }, 86_400_000],
  [{ retryAfter: 'soon' }, undefined],
  [null, undefined],
])('the wait that %o asks for', (error, ms) => {
  expect(retryAfterMs(error, 1000)).toBe(ms)
})

test('failures back off and shrink the page, and the log has no credentials', async () => {
  const rig = feedRig()
  vi.stubEnv('SHOP_TOKEN', 'tok_51Habc')
  const calls = []
  await rig.catchUp(
    polling((cursor, size) => {
      calls.push({ size, at: rig.clock.now() })
      const cause = new Error('https://ann:pw@shop.example/orders?key=k3y with tok_51Habc')
      if (size > 30) throw new Error('fetch failed', { cause })
      return numbers(100)(cursor, size)
    }),
  )
  expect(calls.slice(0, 7).map(({ size }) => size)).toEqual([100, 50, 25, 50, 25, 25, 25])
  expect(calls[1].at - calls[0].at).toBeGreaterThanOrEqual(250)
  expect(calls[2].at - calls[1].at).toBeGreaterThanOrEqual(500)
  expect(rig.values()).toEqual(upTo(100))
  expect(rig.lines.join()).toContain('fetch failed: https://***@shop.example/orders?*** with ***')
  expect(rig.ledger.deadLetters).toEqual([])
})

test('a page that stalls is given up, and its late answer is not taken', async () => {
  const rig = feedRig()
  const stalled = Promise.withResolvers()
  let first: AbortSignal
  const page = (cursor, size, signal) => {
    first ??= signal
    if (signal === first) return stalled.promise
    stalled.resolve({ items: ['late'], next: 99 })
    return numbers(3)(cursor, size)
  }
  await rig.catchUp(polling(page, { timeout: '1s' }))
  expect(first.reason).toMatchObject({ code: 'PAGE_TIMEOUT' })
  expect(rig.values()).toEqual([0, 1, 2])
})

test('a bad item is a dead letter, and the rest of its page is not', async () => {
  const rig = feedRig()
  const items = [{ id: 'a', n: 2n ** 60n }, { id: 7 }, null, { id: 'x'.repeat(2e6) }, { id: 'b' }]
  await rig.catchUp(polling(() => ({ items, next: null }), { key: (item) => item.id }))
  expect(rig.records().map(({ value }) => String(value))).toEqual([
    '{"id":"a","n":1152921504606846976}',
    '{"id":"b"}',
  ])
  expect(rig.ledger.deadLetters).toMatchObject([
    { topic: 'feed:api', offset: 1, code: 'KEY_INVALID', value: Buffer.from('{"id":7}') },
    { offset: 2, code: 'NULL_PAYLOAD' },
    { offset: 3, code: 'RECORD_TOO_LARGE' },
  ])
})

test('a page whose commit is lost is asked for again, and nothing is asked meanwhile', async () => {
  const rig = feedRig()
  const { commit, probe, row } = rig.ledger
  const page = vi.fn(numbers(250))
  let probes = 0
  const down = async () => Promise.reject(new Unreachable('POSTGRES_UNREACHABLE', 'down'))
  Object.assign(rig.ledger, {
    commit: () => Object.assign(rig.ledger, { row: down }).row(),
    probe: () => down(probes++),
  })
  const run = rig.catchUp(polling(page))
  await eventually(() => probes > 2)
  expect(page).toHaveBeenCalledOnce()
  Object.assign(rig.ledger, { commit, probe, row })
  await run
  expect(page.mock.calls[1][0]).toBe(0)
  expect(rig.values()).toEqual(upTo(250))
})

test("no page is asked for while the feed's own topic lags", async () => {
  const rig = feedRig()
  const lags = []
  const page = async (cursor, size) => {
    lags.push(
      cursor - (await rig.ledger.rows()).find(({ positions }) => positions.items).positions.items.offset,
    )
    return numbers(1000)(cursor, size)
  }
  await rig.catchUp((t) => {
    polling(page, { pageSize: 50, maxLag: 100 })(t)
    t.stream('items', { value: json(), rate: 100 }).insert('seen', { row: (n) => ({ n }) })
  })
  expect(Math.max(...lags)).toBeLessThanOrEqual(100)
  expect(Math.max(...lags)).toBeGreaterThan(50)
  expect(rig.values()).toEqual(upTo(1000))
})

test('a flood of bad items halts the feed, and takes none of them', async () => {
  const rig = feedRig()
  const run = rig.catchUp(polling(numbers(6000), { pageSize: 6000, key: (n) => n }))
  await expect(run).rejects.toMatchObject({ code: 'DEAD_LETTER_FLOOD' })
  await rig.catchUp(polling(numbers(6000), { key: String }))
  expect(rig.values()).toEqual(upTo(6000))
})
