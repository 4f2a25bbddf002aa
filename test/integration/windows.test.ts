import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { afterEach, expect, test } from 'vitest'
import { calendar, hopping, json, session, tumbling } from '../../src/index.ts'
import { project } from '../cli/project.ts'
import { Random } from '../simulation/world/random.ts'
import { endCommands, millrace } from '../support/millrace.ts'
import { sharedBrokers } from '../support/shared-servers.ts'
import { application, record } from './application.ts'

afterEach(endCommands)

const HOUR = 3_600_000
const read = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8')

/** As if each had been delayed by up to `most`. */
function outOfOrder(events, timeOf, most) {
  const random = new Random(1)
  const delayed = events.map((event) => [timeOf(event) + random.integer(0, most), event])
  return delayed.sort(([a], [b]) => a - b).map(([, event]) => event)
}

const ZONE = 'America/Anchorage'
const WINDOWS_IN_SQL = {
  hours: `select net, start, start + '1h', count(*), sum(sig)
    from quakes, date_bin('1h', at, 'epoch') start group by 1, 2`,
  hops: `select net, start, start + '6h', count(*), sum(sig)
    from quakes, generate_series(date_bin('2h', at, 'epoch') - interval '4h', at, '2h') start group by 1, 2`,
  days: `select net, midnight at time zone '${ZONE}', (midnight + '1d') at time zone '${ZONE}', count(*), sum(sig)
    from quakes, date_trunc('day', at at time zone '${ZONE}') midnight group by net, midnight`,
  swarms: `select net, min(at), max(at), count(*), sum(sig) from (
      select *, count(*) filter (where gap > '20min') over (partition by net order by at) as swarm
      from (select *, at - lag(at) over (partition by net order by at) as gap from quakes) gaps) swarms
    group by net, swarm`,
}

// The events are a week of the USGS earthquake feed, from vega-datasets.
test('earthquakes replayed out of order, through a repartition and a restart, give the windows of SQL', async () => {
  const { features } = JSON.parse(read('node_modules/vega-datasets/data/earthquakes.json'))
  const columns =
    'net text, start timestamptz, stop timestamptz, quakes bigint, sig bigint, primary key (net, start)'
  const tables = Object.keys(WINDOWS_IN_SQL).map((name) => `create table ${name} (${columns});`)
  const app = await application(
    `create table quakes (net text, at timestamptz, sig int); ${tables.join('')}`,
    3,
  )
  const grace = '3h'
  const windows = {
    hours: tumbling('1h', { grace }),
    hops: hopping('6h', { advance: '2h', grace }),
    days: calendar('day', { zone: ZONE, grace }),
    swarms: session('20m', { grace }),
  }
  const define = (t) => {
    const quakes = t.stream(app.topic, { value: json(), time: (quake) => quake.time })
    quakes.insert('quakes', { row: ({ net, time, sig }) => ({ net, at: new Date(time), sig }) })
    const byNet = quakes
      .map(({ net, sig }) => [net, { quakes: 1, sig }])
      .repartition('by-net')
      .groupByKey()
    for (const [name, kind] of Object.entries(windows)) {
      byNet
        .windowedBy(kind)
        .reduce(name, (a, b) => ({ quakes: a.quakes + b.quakes, sig: a.sig + b.sig }))
        .upsert(name, {
          key: ({ key, start }) => ({ net: key, start: new Date(start) }),
          row: (total, { end }) => ({ ...total, stop: new Date(end) }),
        })
    }
  }
  const delayed = outOfOrder(features, ({ properties }) => properties.time, 3 * HOUR)
  const records = delayed.map(({ id, properties }) => record(id, properties))
  for (const half of [records.slice(0, 800), records.slice(800)]) {
    await app.send(half)
    await app.drain(define)
  }

  expect(await app.deadLetters()).toEqual([])
  expect(await app.rows('select count(*)::int from quakes')).toEqual([[1707]])
  const asText = (rows) => app.rows(`select r::text from (${rows}) r order by 1`)
  for (const [name, select] of Object.entries(WINDOWS_IN_SQL)) {
    expect(await asText(`table ${name}`), name).toEqual(await asText(select))
  }
})

test('the daily-revenue example equals SQL to the cent, across both changes of the clocks', async () => {
  const app = await application(
    'create table placed (shop text, currency text, total numeric, at timestamptz)',
    3,
  )
  const random = new Random(2)
  const days = [Date.UTC(2025, 2, 28), Date.UTC(2025, 9, 24)]
  const times = days.flatMap((from) => Array.from({ length: 4 * 24 * 4 }, (_, n) => from + (n * HOUR) / 4))
  const order = (time, index) => ({
    eventId: `e${index}`,
    shopId: random.pick(['north', 'south']),
    currency: random.pick(['EUR', 'CHF']),
    total: `${random.integer(1, 2 ** 30)}000000.${random.integer(10, 99)}`,
    placedAt: new Date(time).toISOString(),
  })
  // Each quarter of an hour has an order on the dot, and one just before it.
  const orders = times.flatMap((time) => [time - 1, time]).map(order)
  const repeated = [...orders, ...orders.filter(() => random.chance(0.2))]
  const straggler = order(days[0], '-late')
  const sent = [...outOfOrder(repeated, ({ placedAt }) => Date.parse(placedAt), 2 * HOUR), straggler]
  await app.send(sent.map((each) => record(each.eventId, each)))
  const values = orders.map(
    (each) => `('${each.shopId}', '${each.currency}', ${each.total}, '${each.placedAt}')`,
  )
  await app.rows(`insert into placed values ${values}`)

  // Another test has the topic "orders".
  const source = read('topologies/daily-revenue.ts')
    .replace("stream('orders'", `stream('${app.topic}'`)
    .replace("topology('daily-revenue'", `topology('${app.id}'`)
    .replace("from 'zod'", `from '${createRequire(import.meta.url).resolve('zod')}'`)
  const env = { KAFKA_BROKERS: sharedBrokers().join(), DATABASE_URL: app.url }
  const ran = await millrace(['run', 'app.ts', '--until-caught-up'], {
    env,
    cwd: project({ 'app.ts': source }),
  })
  expect(ran.code, ran.stderr).toBe(0)

  const expected =
    await app.rows(`select shop, currency, (at at time zone 'Europe/Berlin')::date::text, count(*),
    sum(total)::numeric(30, 2)::text from placed group by 1, 2, 3 order by 1, 2, 3`)
  const found = await app.rows(`select shop_id, currency, day::text, orders, revenue::numeric(30, 2)::text
    from daily_revenue order by 1, 2, 3`)
  expect(found).toEqual(expected)
  expect(await app.rows('select max(day)::text from daily_revenue where is_final')).toEqual([['2025-10-26']])
  expect(await app.rows('select min(day)::text from daily_revenue where not is_final')).toEqual([
    ['2025-10-27'],
  ])
  expect(await app.rows('select event_id from late_orders')).toEqual([['e-late']])
  expect(await app.deadLetters()).toEqual([])
})
