import { expect, test } from 'vitest'
import { debeziumKey, int32, json, tumbling } from '../../src/index.ts'
import { PARTITIONERS } from '../../src/operators/joins/partitioners.ts'
import { app, finalRows, pair, range, start, value } from './rig.ts'

const HASHES = { ...PARTITIONERS, custom: (key, partitions) => key.at(-1) % partitions }
const placed = (hash, count = 200) =>
  range(count).map((n) => ({ key: `k${n}`, value: n, partition: HASHES[hash](Buffer.from(`k${n}`), 3) }))
const direct = (options) => (t) => t.stream('s', { value }).join('j', t.table('t', { value }), pair, options)
const MISMATCH = { code: 'PARTITIONER_MISMATCH' }

test('the hashes are those of the clients', () => {
  expect(PARTITIONERS.murmur2(Buffer.from('100:48069'), 12)).toBe(9)
  expect(PARTITIONERS.murmur2(Buffer.from('TT0124'), 15)).toBe(10)
  expect(PARTITIONERS.CRC32(Buffer.from('TT0124'), 15)).toBe(9)
  // FNV-1a of "a" is 0xe40c292c, which Sarama takes as a signed integer.
  expect(PARTITIONERS['FNV-1a'](Buffer.from('a'), 1000)).toBe((2 ** 32 - 0xe40c292c) % 1000)
})

test.each(Object.keys(HASHES))('topics that agree under %s are joined', async (hash) => {
  await using driver = await start(direct(), { partitions: 3 })
  await driver.send('t', placed(hash))
  await driver.send('s', placed(hash))
  expect(Object.keys(finalRows(driver))).toHaveLength(200)
})

test.each([
  ['murmur2', 'CRC32'],
  ['CRC32', 'FNV-1a'],
  ['custom', 'murmur2'],
])('a table under %s and a stream under %s halt, also after a restart', async (ofTable, ofStream) => {
  await using driver = await start(direct(), { partitions: 3 })
  await driver.send('t', placed(ofTable))
  await driver.restart({ loseDisk: true })
  await expect(driver.send('s', placed(ofStream))).rejects.toMatchObject(MISMATCH)
  await expect(driver.restart()).rejects.toThrow(/join j would miss records.*verifyPartitions/)
  await driver.restart({ topology: app(direct({ verifyPartitions: false })) })
  expect(Object.keys(finalRows(driver)).length).toBeLessThan(150)
})

test('a producer that changes its hash later is noticed', async () => {
  await using driver = await start(direct(), { partitions: 3 })
  await driver.send('t', placed('murmur2'))
  await driver.send('s', placed('murmur2', 1500))
  await expect(driver.send('s', placed('CRC32', 1500))).rejects.toMatchObject(MISMATCH)
})

test.each([
  [
    'a repartition',
    (t) => t.stream('s', { value }).selectKey(String).join('j', t.table('t', { value }), pair),
  ],
  ['a foreign key', (t) => t.table('s', { value }).join('j', t.table('t', { value }), pair, { on: String })],
])('a table under another hash halts where %s meets it', async (_, define) => {
  await using driver = await start(define, { partitions: 3 })
  await expect(driver.send('t', placed('CRC32', 10))).rejects.toMatchObject(MISMATCH)
})

test('so does one whose keys are written otherwise than Millrace writes them', async () => {
  const define = (t) =>
    t
      .stream('s', { value })
      .selectKey((id) => ({ id }))
      .join('j', t.table('t', { key: json(), value }), pair)
      .selectKey(String)
  await using driver = await start(define, { partitions: 3 })
  const spaced = range(10).map((id) => ({ key: Buffer.from(`{"id": ${id}}`), value: id }))
  await expect(driver.send('t', spaced)).rejects.toMatchObject(MISMATCH)
})

test('the left table of a foreign key, and a repartitioned stream, may have any hash', async () => {
  await using driver = await start(
    (t) => {
      const rows = t.table('t', { value })
      const byKey = t.stream('s', { value }).repartition('moved').join('j', rows, pair)
      return t
        .table('l', { value })
        .join('k', rows, pair, { on: (n) => `k${n}` })
        .toStream()
        .merge(byKey.repartition('back'))
    },
    { partitions: 3 },
  )
  await driver.send('t', placed('murmur2'))
  await driver.send('s', placed('CRC32'))
  await driver.send('l', placed('custom'))
  expect(driver.output('out')).toHaveLength(400)
})

test('topics with different counts are refused', async () => {
  await expect(start(direct(), { partitions: { s: 2, t: 3 } })).rejects.toMatchObject({
    code: 'NOT_COPARTITIONED',
  })
})

const table = (t, options = {}) => t.table('t', { value, ...options })
const stream = (t) => t.stream('s', { value })

test.each([
  [/needs a stream as its second/, (t) => stream(t).outerJoin('j', table(t), pair)],
  [/needs a table as its second/, (t) => table(t).join('j', stream(t), pair)],
  [/"within" of j must be a duration/, (t) => stream(t).join('j', t.stream('r', { value }), pair)],
  [/no option "within"/, (t) => stream(t).join('j', table(t), pair, { within: '1s' })],
  [/no option "on"/, (t) => table(t).outerJoin('j', t.table('r', { value }), pair, { on: String })],
  [/"on" of j/, (t) => stream(t).join('j', t.globalTable('g', { value }), pair)],
  [/needs a longer history/, (t) => stream(t).join('j', table(t), pair, { grace: '1s' })],
  [/both a ttl and a history/, (t) => table(t, { ttl: '1s', history: '1s' })],
  [/partitioned differently/, (t) => table(t).join('j', t.table('r', { key: int32(), value }), pair)],
  [/partition of a debezium-key key/, (t) => stream(t).join('j', table(t, { key: debeziumKey() }), pair)],
  [
    /mapValues takes meta/,
    (t) =>
      stream(t).join(
        'j',
        table(t).mapValues((_, __, { time }) => time),
        pair,
      ),
  ],
  [
    /forgets them/,
    (t) => table(t).join('j', stream(t).groupByKey().windowedBy(tumbling('1s')).count('c'), pair),
  ],
])('a join that cannot work is refused: %s', (message, define) => {
  expect(() => app(define)).toThrow(message)
})
