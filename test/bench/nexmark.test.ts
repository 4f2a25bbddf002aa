import { expect, test } from 'vitest'
import { events, keyOf, TOPIC } from '../../bench/nexmark/events.ts'
import { QUERIES } from '../../bench/nexmark/queries.ts'
import { testDriver } from '../../src/testing/index.ts'

// So slow that 6,000 events span many windows, and that bidders have several sessions.
const EVENTS = [...events(6000, 40)]

const sorted = (rows) => rows.map((row) => JSON.stringify(Object.entries(row).sort())).sort()

test('the events are 1 person to 3 auctions to 46 bids, and half of the bids are on hot auctions', () => {
  const { person, auction, bid } = Object.groupBy(events(60_000).take(50_000), ({ kind }) => kind)
  expect([person.length, auction.length, bid.length]).toEqual([1000, 3000, 46_000])
  expect(bid.filter(({ auction }) => auction % 100 === 0).length / bid.length).toBeCloseTo(0.5, 1)
})

test.each(QUERIES)('$name ends on the rows of its model', async ({ name, model }) => {
  const { default: topology } = await import(`../../bench/nexmark/topologies/${name}.ts`)
  await using driver = await testDriver(topology, { partitions: 3 })
  await driver.send(
    TOPIC,
    EVENTS.map((event) => ({ key: keyOf(event), value: event, time: event.at })),
  )
  const expected = [...model(EVENTS.values())]
  expect(expected.length).toBeGreaterThan(4)
  expect(sorted(driver.rows(name))).toEqual(sorted(expected))
  expect(driver.deadLetters()).toEqual([])
})
