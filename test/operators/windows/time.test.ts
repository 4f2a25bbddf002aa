import { expect, test } from 'vitest'
import { hopping, json, session, sliding, topology, tumbling } from '../../../src/index.ts'
import { testDriver } from '../../../src/testing/index.ts'
import { at, codes, counting, finals, lines, windowing, windowRow } from './rig.ts'

const SECOND = tumbling('1s', { grace: '100ms' })
const KINDS = {
  tumbling: (options) => tumbling('1s', options),
  hopping: (options) => hopping('1s', { advance: '500ms', ...options }),
  sliding: (options) => sliding('1s', options),
  session: (options) => session('1s', options),
}

test('a record dated 2099 is a dead letter, and the ten after it are counted', async () => {
  await using driver = await testDriver(counting(SECOND))
  const { now } = driver
  await driver.send('in', at('a', Date.UTC(2099, 0), ...Array(10).fill(now)))
  expect(lines(driver)).toEqual([`a ${now}-${now + 1000}: 10`])
  expect(codes(driver)).toEqual(['TIME_IN_FUTURE'])
})

test('by default, a record as far ahead as is allowed makes no other late', async () => {
  await using driver = await testDriver(counting(tumbling('1s')))
  await driver.send('in', at('a', driver.now + 300_000, driver.now - 290_000))
  expect(lines(driver)).toHaveLength(2)
  expect(codes(driver)).toEqual([])
})

test('quiet input closes the last window, through a restart, and a straggler is kept', async () => {
  await using driver = await testDriver(counting(SECOND, finals))
  await driver.send('in', at('a', 5000))
  await driver.advance('50s')
  await driver.restart({ loseDisk: true })
  expect(lines(driver)).toEqual([])
  await driver.advance('1m')
  expect(lines(driver)).toEqual(['a 5000-6000: 1'])
  await driver.send('in', { key: 'a', value: 7, time: 5001 })
  await driver.advance('5m')
  expect(lines(driver)).toEqual(['a 5000-6000: 1'])
  expect(driver.deadLetters()).toMatchObject([
    { code: 'LATE', step: 'window counts', value: Buffer.from('7') },
  ])
})

test('quiet input closes nothing that has only updates', async () => {
  await using driver = await testDriver(counting(SECOND))
  await driver.send('in', at('a', 5000))
  await driver.advance('1h')
  await driver.send('in', at('a', 5001))
  expect(lines(driver)).toEqual(['a 5000-6000: 2'])
})

test('a partition that has no records holds finals back only until it is idle', async () => {
  const app = windowing((stream) =>
    stream
      .groupBy('all', () => 'all')
      .windowedBy(SECOND)
      .count('counts')
      .finals(),
  )
  await using driver = await testDriver(app, { partitions: 2 })
  await driver.send('in', at('a', 5000, 900_000))
  expect(lines(driver)).toEqual([])
  await driver.advance('5m')
  expect(lines(driver)).toEqual(['all 5000-6000: 1', 'all 900000-901000: 1'])
})

test('an idle task holds those downstream back until it has sent its finals', async () => {
  const app = windowing((stream) => {
    const closed = stream
      .groupByKey()
      .windowedBy(tumbling('1h', { grace: '0ms' }))
      .count('counts')
      .finals()
    return closed
      .toStream()
      .groupBy('all', () => 'all')
      .windowedBy(SECOND)
      .count('second')
      .finals()
  })
  await using driver = await testDriver(app, { partitions: 2 })
  await driver.send('in', [
    { key: 'a', value: 1, time: 0, partition: 0 },
    { key: 'b', value: 1, time: 9e7, partition: 1 },
  ])
  await driver.advance('3h')
  expect(codes(driver)).toEqual([])
  expect(lines(driver)).toEqual(['all 0-1000: 1', 'all 90000000-90001000: 1'])
})

test('a restart in mid-window keeps the total, and what was late stays late', async () => {
  await using driver = await testDriver(counting(SECOND, finals))
  await driver.send('in', at('a', 4000, 5100, 5200))
  await driver.restart({ loseDisk: true })
  await driver.send('in', at('a', 4999, 5300, 6100))
  expect(lines(driver)).toEqual(['a 4000-5000: 1', 'a 5000-6000: 3'])
  expect(codes(driver)).toEqual(['LATE'])
})

test('a record that is late for some hopping windows counts in the others, and in other branches', async () => {
  const app = windowing((stream) => {
    stream.insert('all', { row: (value) => ({ value }) })
    return stream
      .groupByKey()
      .windowedBy(hopping('3s', { advance: '1s', grace: '0ms' }))
      .count('counts')
  })
  await using driver = await testDriver(app)
  await driver.send('in', [...at('b', 7000), ...at('a', 5000)])
  expect(lines(driver).filter((line) => line[0] === 'a')).toEqual(['a 5000-8000: 1'])
  expect(driver.rows('all')).toHaveLength(2)
  expect(driver.deadLetters()).toMatchObject([
    { code: 'LATE', reason: expect.stringContaining('2 of its 3') },
  ])
})

test('a late record of a count keeps its value across a repartition', async () => {
  const app = windowing((stream) => {
    const counts = stream
      .groupBy('all', () => 'all')
      .windowedBy(SECOND)
      .count('counts')
    counts.late().upsert('late', windowRow)
    return counts
  })
  await using driver = await testDriver(app)
  await driver.send('in', [...at('a', 9000), { value: 7, time: 5000 }])
  expect(lines(driver, 'late')).toEqual(['all 5000-6000: 7'])
  expect(codes(driver)).toEqual([])
})

test('the flag is set once, with the last total', async () => {
  const app = topology('flags', (t) => {
    const counts = t.stream('in', { value: json() }).groupByKey().windowedBy(SECOND).count('counts')
    counts
      .withFinalFlag()
      .toStream()
      .insert('out', { row: (flagged, { start }) => ({ start, ...flagged }) })
  })
  await using driver = await testDriver(app)
  await driver.send('in', at('a', 0, 1099, 999, 1100))
  expect(driver.rows('out').map(({ start, value, isFinal }) => [start, value, isFinal])).toEqual([
    [0, 1, false],
    [1000, 1, false],
    [0, 2, false],
    [1000, 2, false],
    [0, 2, true],
  ])
})

test('a final that throws is one dead letter with its total, and the other keys are sent', async () => {
  const failing = (table) =>
    table.finals().mapValues((count, { key }) => {
      if (key === 'b') throw new Error('no')
      return count
    })
  await using driver = await testDriver(counting(SECOND, failing))
  await driver.send('in', [...at('a', 0), ...at('b', 0, 0), ...at('c', 0), ...at('d', 2000)])
  expect(lines(driver)).toEqual(['a 0-1000: 1', 'c 0-1000: 1'])
  expect(codes(driver)).toEqual(['CALLBACK_THREW'])
  expect(driver.store('counts').size).toBe(1)
})

test('suppress sends what it holds on quiet input, after a restart, and a tombstone too', async () => {
  const app = topology('quiet', (t) => {
    t.table('in', { value: json() }).suppress('held', '10s').toStream().to('out', { value: json() })
  })
  await using driver = await testDriver(app)
  await driver.send('in', [
    { key: 'a', value: 1 },
    { key: 'b', value: 2 },
    { key: 'a', value: 3 },
    { key: 'b', value: null },
  ])
  await driver.restart({ loseDisk: true })
  expect(driver.output('out')).toEqual([])
  await driver.advance('2m')
  expect(driver.output('out')).toMatchObject([
    { key: 'a', value: 3 },
    { key: 'b', value: null },
  ])
  expect([driver.store('held').size, driver.store('held:due').size]).toEqual([0, 0])
})

for (const [kind, windowsOf] of Object.entries(KINDS)) {
  test(`a window over the finals of ${kind} windows finds none of them late`, async () => {
    const app = windowing((stream) => {
      const closed = stream
        .groupByKey()
        .windowedBy(windowsOf({ grace: '3s' }))
        .count('counts')
        .finals()
      closed.upsert('first', windowRow)
      const all = closed
        .suppress('held', '2s')
        .toStream()
        .groupBy('all', () => 'all')
      return all
        .windowedBy(tumbling('1ms', { grace: '0ms' }))
        .count('second')
        .finals()
    })
    await using driver = await testDriver(app)
    await driver.send('in', at('a', ...Array.from({ length: 20 }, (_, n) => 1500 * n)))
    await driver.advance('5m')
    expect(codes(driver)).toEqual([])
    expect(driver.rows('first').length).toBeGreaterThanOrEqual(20)
    expect(driver.rows('out').reduce((sum, { value }) => sum + value, 0)).toBe(driver.rows('first').length)
  })

  for (const [mode, results] of Object.entries({ updates: undefined, finals })) {
    test(`closed ${kind} windows with ${mode} leave the state, and more grace does not reopen them`, async () => {
      await using driver = await testDriver(counting(windowsOf({ grace: '0ms' }), results))
      await driver.send('in', [...at('a', 1000, 1001, 1400), ...at('b', 9000)])
      const before = lines(driver)
      expect(before.join()).toMatch(/a \S+ 3/)
      const hasTimers = kind === 'sliding' || kind === 'session'
      const stores = ['counts', ...(hasTimers ? ['counts:open', 'counts:closed'] : [])]
      const sizes = stores.map((name) => driver.store(name).size)
      expect(sizes).toEqual(hasTimers ? [1, 1, 0] : [kind === 'hopping' ? 2 : 1])

      await driver.restart({ topology: counting(windowsOf({ grace: '1h' }), results), loseDisk: true })
      await driver.send('in', at('a', 1400))
      expect(lines(driver)).toEqual(before)
      expect(codes(driver)).toEqual(['LATE'])

      await driver.send('in', [...at('c', 60_000), ...at('b', 9000)])
      await driver.advance('2h')
      expect(lines(driver).join()).toMatch(/b \S+ 2/)
    })
  }
}
