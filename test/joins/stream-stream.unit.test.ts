import { afterEach, expect, test, vi } from 'vitest'
import { Store } from '../../src/state/store.ts'
import { app, codes, pair, range, records, start, startBehind, value, values } from './rig.ts'

afterEach(() => vi.restoreAllMocks())

const OPTIONS = { within: '10s', grace: '5s' }
const joined =
  (type, joiner = pair, options = OPTIONS) =>
  (t) =>
    t.stream('l', { value })[type]('j', t.stream('r', { value }), joiner, options)

test('an unmatched record leaves once on quiet input, through a restart', async () => {
  await using driver = await start(joined('outerJoin'))
  await driver.send('l', records(['a', 1, 1000], ['b', 2, 1000]))
  await driver.send('r', records(['b', 3, 2000], ['c', 4, 2000]))
  await driver.restart({ loseDisk: true })
  await driver.advance('50s')
  expect(values(driver)).toEqual(['2+3'])
  await driver.advance('1m')
  await driver.restart()
  await driver.advance('1h')
  expect(values(driver)).toEqual(['2+3', '1+null', 'null+4'])
})

test('a backlog on one side holds the windows of the other open, also across repartitions', async () => {
  const side = (t, topic) => t.stream(topic, { value }).selectKey((n) => `k${n}`)
  const define = (t) => side(t, 'l').outerJoin('j', side(t, 'r'), pair, { within: '1s', grace: '0s' })
  const backlog = (count) =>
    records(...range(count).map((n) => [`any${n}`, n / (count / 100), (1000 * n * 100) / count]))
  const options = { partitions: { l: 2, r: 3 }, workers: 2, settings: { batchSize: 5 } }
  await using driver = await startBehind(define, { l: backlog(100), r: backlog(400) }, options)
  await driver.advance('5m')
  const expected = range(400).map((n) => (n % 4 === 0 ? pair(n / 4, n / 4) : pair(null, n / 4)))
  expect(values(driver).sort()).toEqual(expected.sort())
  expect(codes(driver)).toEqual([])
})

test('a late record is a dead letter, and other branches keep it', async () => {
  await using driver = await start((t) => {
    const left = t.stream('l', { value })
    return left.join('j', t.stream('r', { value }), pair, OPTIONS).merge(left)
  })
  await driver.send('l', records(['k', 'a', 15_001], ['k', 'edge', 1], ['k', 'late', 0]))
  expect(values(driver)).toEqual(['a', 'edge', 'late'])
  expect(codes(driver)).toEqual(['join j: LATE'])
})

test('each result starts from the records as they came, and a throw leaves no trace', async () => {
  const joiner = (left, right) => {
    if (right?.n === 13) throw new Error('unlucky')
    return right ? [++left.n, ++right.n] : left
  }
  await using driver = await start(joined('leftJoin', joiner))
  await driver.send('r', records(['k', { n: 10 }], ['k', { n: 20 }]))
  await driver.send('l', records(['k', { n: 1 }], ['k', { n: 1 }], ['alone', { n: 5 }]))
  await driver.send('r', records(['alone', { n: 13 }]))
  await driver.advance('2m')
  expect(values(driver)).toEqual([[2, 11], [2, 21], [2, 11], [2, 21], { n: 5 }])
  expect(codes(driver)).toEqual(['leftJoin j: CALLBACK_THREW'])
})

test('records are evicted once no partner can come for their slice of time', async () => {
  await using driver = await start(joined('outerJoin'))
  const sizes = () => ['j', 'j:crowded', 'j:slices'].map((name) => driver.store(name).size)
  await driver.send('l', records(...range(220).map((n) => [`k${Math.min(n, 200)}`, n, 20_000])))
  await driver.send('r', records(['other', 'a', 45_000], ['k1', 'b', 30_000]))
  expect(values(driver)).toContain('1+b')
  expect(sizes()).toEqual([202, 20, 1])
  await driver.send('r', records(['other', 'c', 45_001]))
  expect(sizes()).toEqual([1, 0, 0])
})

test('a deploy may widen the window', async () => {
  await using driver = await start(joined('join'))
  await driver.send('l', records(['k', 1, 0], ['k', 2, 21_000]))
  await driver.restart({ topology: app(joined('join', pair, { within: '1h' })) })
  await driver.send('r', records(['k', 3, 600_000]))
  expect(values(driver)).toEqual(['1+3', '2+3'])
})

test('waiting values are migrated', async () => {
  await using driver = await start(joined('join'))
  await driver.send('l', records(['k', 1]))
  const versions = { left: { version: 2, migrate: { 2: (n) => `was ${n}` } } }
  await driver.restart({ topology: app(joined('join', pair, { ...OPTIONS, versions })) })
  await driver.send('r', records(['k', 2]))
  expect(values(driver)).toEqual(['was 1+2'])
})

test('a record reads and writes as much beside many entries of its key as beside twenty', async () => {
  const costBeside = async (entries) => {
    await using driver = await start(joined('outerJoin', pair, { within: '0s', grace: '1h' }))
    await driver.send(
      'l',
      records(...range(entries).map((n) => ['k', n, n % 2 === 0 ? 0 : n === 1 ? 3 : 4 + (n % 900)])),
    )
    const spies = ['get', 'has', 'put', 'firstKey', 'lastKey'].map((name) => vi.spyOn(Store.prototype, name))
    await driver.send('l', records(['k', 'same time', 0]))
    await driver.send('r', records(['k', 'between', 1], ['k', 'partner', 3]))
    expect(values(driver)).toEqual(['1+partner'])
    const calls = spies.map((spy) => spy.mock.calls.length)
    vi.restoreAllMocks()
    return calls
  }
  expect(await costBeside(5000)).toEqual(await costBeside(20))
})
