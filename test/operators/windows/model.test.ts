import { describe, expect, test } from 'vitest'
import { hopping, session, sliding, tumbling } from '../../../src/index.ts'
import { testDriver } from '../../../src/testing/index.ts'
import { Random } from '../../simulation/world/random.ts'
import { lines, windowing, windowRow } from './rig.ts'

const GRACE = 6
const grace = `${GRACE}ms`
const PARTITIONS = 3

/** Each kind's windows for one key's times, from the definition, as `[start, last time inside, end]`. */
const KINDS = {
  tumbling: [tumbling('10ms', { grace }), (times) => onGrid(times, 10)],
  hopping: [hopping('10ms', { advance: '4ms', grace }), (times) => onGrid(times, 4)],
  sliding: [
    sliding('10ms', { grace }),
    (times) => times.flatMap((time) => [time - 10, time + 1]).map((start) => [start, start + 10, start + 10]),
  ],
  session: [
    session('3ms', { grace }),
    (times) => {
      const starts = times.filter((time) => !times.some((other) => other < time && other >= time - 3))
      const ends = times.filter((time) => !times.some((other) => other > time && other <= time + 3))
      return starts
        .map((start) => Math.min(...ends.filter((end) => end >= start)))
        .map((end, i) => [starts[i], end, end])
    },
  ],
}

function onGrid(times, advance) {
  const starts = times.flatMap((time) => Array.from({ length: 10 }, (_, back) => time - back))
  return starts.filter((start) => start % advance === 0).map((start) => [start, start + 9, start + 10])
}

/** The partitions cover the same times, from before 1970 on, and so lie far apart when one is read after another. */
function backlog(random) {
  return Array.from({ length: PARTITIONS }).flatMap((_, partition) => {
    let [latest, seen] = [-100, -Infinity]
    return Array.from({ length: 80 }, (_, index) => {
      latest += random.pick([0, 1, 2, 3, 4, 9])
      const time = latest - random.pick([0, 0, 0, 0, 2, 6, 7, 9, 10, 13, 25])
      seen = Math.max(seen, time)
      const value = {
        id: 100 * partition + index,
        group: random.pick(['a', 'b', 'c']),
        time,
        lag: seen - time,
      }
      return { partition, value }
    })
  })
}

function recount(windowsOf, records, hasMissed) {
  const rows = [...Map.groupBy(records, ({ group }) => group)].flatMap(([group, own]) =>
    windowsOf(own.map(({ time }) => time)).flatMap(([start, last, end]) => {
      const inside = own.filter(({ id, time }) => time >= start && time <= last && !hasMissed(id, start))
      return inside.length === 0 ? [] : `${group} ${start}-${end}: ${sorted(inside.map(({ id }) => id))}`
    }),
  )
  return [...new Set(rows)].sort()
}

const sorted = (ids) => ids.toSorted((a, b) => a - b)

function listing(windows) {
  const build = (stream) => {
    const ids = stream
      .map(({ group, id }) => [group, [id]])
      .groupByKey()
      .windowedBy(windows)
      .reduce('ids', (one, other) => sorted(one.concat(other)))
    ids.late().insert('late', { row: ([id], { start }) => ({ id, start }) })
    ids.finals().upsert('finals', windowRow)
    return ids
  }
  return windowing(build, { time: ({ time }) => time })
}

describe.each(Object.entries(KINDS))(
  '%s windows in a replay through a repartition',
  (kind, [windows, windowsOf]) => {
    test.each([1, 2, 3, 4])('hold exactly the records that were not reported late, seed %i', async (seed) => {
      const random = new Random(seed)
      const input = backlog(random)
      const settings = { batchSize: random.pick([3, 1000]), cacheMemory: '4KB' }
      await using driver = await testDriver(listing(windows), {
        partitions: PARTITIONS,
        workers: 2,
        settings,
      })
      for (let at = 0; at < input.length; at += 30) {
        await driver.send('in', input.slice(at, at + 30))
        if (random.chance(0.4)) await driver.restart({ loseDisk: random.chance(0.5) })
      }
      await driver.advance('5m')

      const records = input.map(({ value }) => value)
      const late = driver.rows('late')
      const isLate = ({ id }) => late.some((row) => row.id === id)
      expect(late.length).toBeGreaterThan(5)
      expect(records.filter((record) => isLate(record) && record.lag <= GRACE)).toEqual([])
      const expected =
        kind === 'hopping'
          ? recount(windowsOf, records, (id, start) =>
              late.some((row) => row.id === id && row.start === start),
            )
          : recount(
              windowsOf,
              records.filter((record) => !isLate(record)),
              () => false,
            )
      expect(lines(driver)).toEqual(expected)
      expect(lines(driver, 'finals')).toEqual(expected)
      expect(driver.deadLetters()).toEqual([])
    })
  },
)
