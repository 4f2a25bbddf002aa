import { expect, test } from 'vitest'
import { calendar, hopping, session, sliding, tumbling } from '../../../src/index.ts'
import { testDriver } from '../../../src/testing/index.ts'
import { at, counting, finals, lines, windowing } from './rig.ts'

test('a step that is put before a window leaves its state alone', async () => {
  await using driver = await testDriver(counting(tumbling('1s')))
  await driver.send('in', at('a', 0))
  const filtered = (stream) =>
    stream
      .filter(() => true)
      .groupByKey()
      .windowedBy(tumbling('1s'))
      .count('counts')
  await driver.restart({ topology: windowing(filtered) })
  await driver.send('in', at('a', 1))
  expect(lines(driver)).toEqual(['a 0-1000: 2'])
})

test.each([
  ['size', tumbling('1s'), tumbling('2s')],
  ['advance', tumbling('2s'), hopping('2s', { advance: '1s' })],
  ['kind', sliding('1s'), session('1s')],
  ['gap', session('1s'), session('2s')],
  ['zone', calendar('day', { zone: 'UTC' }), calendar('day', { zone: 'Europe/Berlin' })],
  ['week', calendar('week', { zone: 'UTC' }), calendar('week', { zone: 'UTC', weekStart: 'sunday' })],
])('another %s is refused', async (_, before, after) => {
  await using driver = await testDriver(counting(before))
  await expect(driver.restart({ topology: counting(after) })).rejects.toMatchObject({ code: 'PLAN_CONFLICT' })
})

test('one retire gives up all the state of a window', async () => {
  await using driver = await testDriver(counting(session('1s')))
  await driver.send('in', at('a', 0))
  const renamed = windowing((stream, t) => {
    t.retire('counts')
    return stream.groupByKey().windowedBy(tumbling('1s')).count('new-counts')
  })
  await driver.restart({ topology: renamed })
  await driver.send('in', at('a', 1))
  expect(lines(driver)).toContain('a 0-1000: 1')
})

test.each([tumbling('1s'), sliding('1s'), session('1s')])(
  'open $kind windows are migrated for their finals',
  async (windows) => {
    await using driver = await testDriver(counting(windows))
    await driver.send('in', at('a', 5000))
    const options = { version: 2, migrate: { 2: (count) => 10 * count } }
    const migrated = (stream) => finals(stream.groupByKey().windowedBy(windows).count('counts', options))
    await driver.restart({ topology: windowing(migrated) })
    await driver.advance('1h')
    expect(driver.rows('out').map(({ value }) => value)).toEqual([10])
  },
)

test.each([
  [() => tumbling(60_000), /size of tumbling must be a duration/],
  [() => tumbling('1m', { graze: '1s' }), /no option "graze"/],
  [() => hopping('1m'), /hopping needs its options/],
  [() => hopping('1m', { advance: '2m' }), /must not exceed its size/],
  [() => hopping('1d', { advance: '1s' }), /more than 10000 windows/],
  [() => calendar('year', { zone: 'UTC' }), /'day', 'week' or 'month'/],
  [() => calendar('day', {}), /zone of calendar/],
  [() => calendar('day', { zone: 'Europe/Berlim' }), /Europe\/Berlim is no time zone/],
  [() => counting('1m'), /needs the result of tumbling/],
  [
    () => windowing((s) => s.groupByKey().windowedBy(session('1s')).aggregate('n', Number, Number)),
    /merger of n/,
  ],
  [
    () => windowing((s) => s.groupByKey().windowedBy(tumbling('1s')).count('n', { ttl: '1s' })),
    /no option "ttl"/,
  ],
])('a mistake is named: %#', (define, message) => {
  expect(define).toThrow(message)
})
