import { appendFileSync, readdirSync, rmSync, utimesSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { afterAll, expect, test } from 'vitest'
import { z } from 'zod'
import { feedsOf } from '../../src/dsl/feeds/feed.ts'
import { Unreachable } from '../../src/error.ts'
import { Settling } from '../../src/feeds/files/settling.ts'
import { json, topology } from '../../src/index.ts'
import { eventually } from '../support/eventually.ts'
import { endCommands, freshFolder } from '../support/millrace.ts'
import { feedRig, upTo } from './rig.ts'

afterAll(endCommands)

const Row = z.object({ n: z.int().min(0), day: z.iso.date().optional() })
const csv = (numbers) => `n\n${numbers.map((n) => `${n}\n`).join('')}`
/** 5,000 rows that take several chunks. */
const LONG = `note,n\n${upTo(5000)
  .map((n) => `${'x'.repeat(100)},${n}\n`)
  .join('')}`

function filesRig() {
  const rig = feedRig()
  const from = freshFolder()
  let written = 0
  const write = (name, content) => {
    writeFileSync(join(from, name), content)
    utimesSync(join(from, name), ++written, written)
  }
  const reading = (options?) => (t) =>
    t.files('items', { to: 'items', from, value: json(Row), settle: '0s', every: '100ms', ...options })
  const numbers = () => rig.values().map(({ n }) => n)
  return {
    ...rig,
    from,
    write,
    reading,
    numbers,
    read: (options?, settings?) => rig.catchUp(reading(options), settings),
  }
}

test('files of every kind are read oldest first, and unfinished ones are left alone', async () => {
  const rig = filesRig()
  rig.write('z.CSV', csv([0, 1]))
  rig.write('y.jsonl.gz', gzipSync('{"n":2}\n'))
  rig.write('x.json', '[{"n":3}]')
  for (const n of upTo(30, 4)) rig.write(`${99 - n}.tsv`, `N\tother\n${n}\tx\n`)
  for (const name of ['a.csv.part', '.a.csv', '~$a.csv', 'notes.txt', 'a\nb.csv']) rig.write(name, csv([99]))
  await rig.catchUp((t) => {
    rig.reading({ key: (row, file) => `${file} ${row.n}` })(t)
    t.stream('items', { value: json(Row) }).insert('seen', { row: (row) => row })
  })
  expect(rig.numbers()).toEqual(upTo(30))
  expect(rig.records()[1]).toMatchObject({
    key: Buffer.from('z.CSV 1'),
    headers: [{ key: 'file', value: Buffer.from('z.CSV') }],
  })
})

test('the same file is not read twice, a grown one resumes, and a different one is read as new', async () => {
  const rig = filesRig()
  for (const numbers of [[1, 2], [1, 2], [1, 2, 3], [1, 9, 3], [1]]) {
    rig.write('a.csv', csv(numbers))
    await rig.read()
  }
  expect(rig.numbers()).toEqual([1, 2, 3, 1, 9, 3, 1])
  expect(rig.ledger.deadLetters).toEqual([])
})

test('a bad row is a dead letter with its file, its line and its bytes', async () => {
  const rig = filesRig()
  rig.write('a.csv', 'Stock\n\nn;note\n1;a\nmany;b\n-1;c\n2;d\n')
  rig.write('b.jsonl', '{"n":3}\n{"n":\n')
  await rig.read()
  expect(rig.numbers()).toEqual([1, 2, 3])
  expect(
    rig.ledger.deadLetters.map(({ offset, code, value, reason }) => [offset, code, `${value}`, reason]),
  ).toEqual([
    [5, 'CELL_INVALID', 'many;b', 'a.csv, line 5: "many" in column "n" is no number'],
    [6, 'SCHEMA_MISMATCH', '-1;c', expect.stringMatching(/^a.csv, line 6: .* n: Too small/)],
    [2, 'INVALID_JSON', '{"n":', expect.stringMatching(/^b.jsonl, line 2: /)],
  ])
})

test('an ambiguous file stays, holds up no other, and resumes at its row once the option is set', async () => {
  const rig = filesRig()
  rig.write('a.csv', 'n,day\n1,2026-01-02\n2,03/04/2026\n')
  rig.write('b.csv', csv([3]))
  for (const _ of upTo(2)) await rig.read({ after: 'delete' })
  expect(readdirSync(rig.from)).toEqual(['a.csv'])
  expect(rig.ledger.deadLetters).toMatchObject([
    {
      code: 'FILE_UNREADABLE',
      reason: expect.stringMatching(/a.csv, line 3: .*dateOrder: 'dmy'.*03\/04\/2026/),
    },
  ])
  expect(rig.lines.join()).toMatch(/set aside.*dateOrder/)
  expect(rig.lines.join()).not.toContain('03/04')
  await rig.read({ after: 'delete', dateOrder: 'dmy' })
  expect(rig.values()).toEqual([{ n: 1, day: '2026-01-02' }, { n: 3 }, { n: 2, day: '2026-04-03' }])
  expect(readdirSync(rig.from)).toEqual([])
})

test('a file is moved only once its records are published, and never in a trial', async () => {
  const rig = filesRig()
  rig.write('a.csv', csv([1]))
  const { producer } = rig.output
  let attempts = 0
  rig.output.producer = async () => {
    attempts++
    throw new Unreachable('KAFKA_UNREACHABLE', 'down')
  }
  const options = { after: { moveTo: 'done' } }
  const run = rig.read(options)
  await eventually(() => rig.lines.join().includes('a file has been read'))
  const before = attempts
  await eventually(() => attempts > before + 3)
  expect(readdirSync(rig.from)).toEqual(['a.csv'])
  rig.output.producer = producer
  await run
  rig.write('a.csv', csv([2]))
  await rig.read(options, { failFast: true })
  expect(readdirSync(rig.from)).toEqual(['a.csv', 'done'])
  await rig.read(options)
  expect(readdirSync(join(rig.from, 'done'))).toEqual(
    upTo(2).map(() => expect.stringMatching(/^\d{8}T\d{9}Z-a.csv$/)),
  )
  expect(rig.numbers()).toEqual([1, 2])
})

test('a file waits for its marker, which goes with it', async () => {
  const rig = filesRig()
  for (const [name, content] of [
    ['a.csv', csv([1])],
    ['b.csv', csv([2])],
    ['b.csv.done', ''],
  ])
    rig.write(name, content)
  await rig.read({ marker: '.done', match: '*', after: 'delete' })
  expect(rig.numbers()).toEqual([2])
  expect(readdirSync(rig.from)).toEqual(['a.csv'])
})

test('a file settles once it has stayed the same for long enough', () => {
  const settling = new Settling(30_000)
  const day = 86_400_000
  const look = (now, entries) => settling.sort(entries, now, now).settled.map(({ name }) => name)
  const files = (stamp) => [
    { name: 'growing', stamp, modified: 9 * day },
    { name: 'from a slow clock', stamp: '1', modified: 9 * day - 3_600_000 },
    { name: 'old', stamp: '1', modified: 0 },
    { name: 'copied with its time', stamp: '1', modified: 0, quietMs: 10_000 },
  ]
  expect(look(9 * day, files('1'))).toEqual([])
  expect(look(9 * day + 19_000, files('2'))).toEqual(['old'])
  expect(look(9 * day + 48_000, files('2'))).toEqual(['from a slow clock', 'old', 'copied with its time'])
  expect(look(9 * day + 49_000, files('2'))).toContain('growing')
})

test('a file that grows while it is read gives no half row', async () => {
  const rig = filesRig()
  rig.write('a.csv', `${LONG}x,5`)
  rig.write('a.csv.done', '')
  const key = ({ n }) => {
    if (n === 0) appendFileSync(join(rig.from, 'a.csv'), '0')
    if (n === 0) rmSync(join(rig.from, 'a.csv.done'))
    return null
  }
  await rig.read({ key, marker: '.done' })
  expect(rig.records().length).toBeGreaterThan(0)
  appendFileSync(join(rig.from, 'a.csv'), '00\n')
  await rig.read()
  expect(rig.numbers()).toEqual(upTo(5001))
})

test('a row that was cut for longer than it was held back arrives whole, and a dead letter names the part, once', async () => {
  const rig = filesRig()
  rig.write('a.csv', 'n\n1\n2')
  await rig.read()
  for (const more of ['50\n3', '\n4\n']) {
    appendFileSync(join(rig.from, 'a.csv'), more)
    await rig.read()
  }
  expect(rig.numbers()).toEqual([1, 2, 250, 3, 4])
  expect(rig.ledger.deadLetters).toMatchObject([
    {
      code: 'ROW_CUT',
      offset: 3,
      value: Buffer.from('2'),
      reason: expect.stringMatching(/^a.csv, line 3: /),
    },
  ])
})

/** A worker that holds back the last row of `a.csv` or `a.jsonl`, for longer than any test takes. */
async function holding(name, content) {
  const rig = filesRig()
  rig.write(name, content)
  rig.write('b.csv', csv([9]))
  const worker = rig.start(rig.reading({ settleLastRow: '1d' }))
  await eventually(() => rig.lines.join().includes('held back') && rig.records().length > 0)
  expect(rig.numbers()).toEqual([1])
  return { ...rig, worker }
}

test.each([
  ['in a number', 'a.csv', 'n\n1\n2', '50\n'],
  ['after a line break in quotes', 'a.csv', 'n,note\n1,a\n250,"b\n7,c\n', '"\n'],
  ['in an object', 'a.jsonl', '{"n":1}\n{"n":250,"a":{}', '}'],
])('an upload that stalls %s gives only whole rows', async (_, name, start, rest) => {
  const rig = await holding(name, start)
  appendFileSync(join(rig.from, name), rest)
  await eventually(() => rig.records().length === 3)
  expect(rig.numbers().filter((n) => n !== 9)).toEqual([1, 250])
  expect(rig.ledger.deadLetters).toEqual([])
})

test('a file that ends with no line end is read whole in the end, and no later file overtakes it', async () => {
  const rig = await holding('a.csv', 'n\n1\n2')
  await rig.worker.stop()
  await rig.read({ settleLastRow: '3s', after: 'delete' })
  expect(rig.numbers()).toEqual([1, 2, 9])
  expect(rig.ledger.deadLetters).toEqual([])
  expect(readdirSync(rig.from)).toEqual([])
})

test.each([
  ['removed', (rig) => rmSync(join(rig.from, 'a.csv'))],
  ['replaced', (rig) => rig.write('a.csv', csv([7]))],
  ['replaced', (rig) => rig.write('a.csv', csv([1, 7]))],
  ['replaced', (rig) => rig.write('a.csv', csv([1]))],
])('a row that is held back while its file is %s is kept as a dead letter', async (fate, change) => {
  const rig = await holding('a.csv', 'n\n1\n2')
  await rig.worker.stop()
  change(rig)
  await rig.read()
  expect(rig.numbers()).not.toContain(2)
  expect(rig.ledger.deadLetters).toMatchObject([
    { code: 'FILE_GONE', value: Buffer.from('2'), reason: expect.stringContaining(fate) },
  ])
})

test('a last row is not held back where the file shows that it has ended', async () => {
  const rig = filesRig()
  rig.write('a.csv.gz', gzipSync('n\n1'))
  rig.write('b.jsonl', '{"n":2}')
  rig.write('c.json', '[{"n":3}]')
  await rig.read({ settleLastRow: '1d' })
  expect(rig.numbers()).toEqual([1, 2, 3])
})

test.each([
  [{}, 300_000],
  [{ settle: '1s' }, 10_000],
  [{ marker: '.done' }, 0],
])('with %o, a last row is held back for %i ms', (options, settleLastRowMs) => {
  const shop = topology('shop', (t) =>
    t.files('stock', { to: 'stock', from: 'in', value: json(), ...options }),
  )
  expect(feedsOf(shop)[0].feed).toMatchObject({ settleLastRowMs })
})

test.each([
  ['stays', () => {}, 5000],
  ['is removed', (rig) => rmSync(join(rig.from, 'a.csv')), 0],
  ['is replaced', (rig) => rig.write('a.csv', csv([7])), 0],
])('a worker stops in a file that then %s', async (fate, change, rows) => {
  const rig = filesRig()
  rig.write('a.csv', LONG)
  const worker = rig.start((t) => {
    rig.reading({ maxLag: 1 })(t)
    t.stream('items', { value: json(), rate: 1 }).insert('seen', { row: (row) => row })
  })
  await eventually(() => rig.records().length > 0)
  await worker.stop()
  const first = rig.records().length
  expect(first).toBeLessThan(5000)
  change(rig)
  await rig.read()
  expect(rig.numbers().slice(0, rows || first)).toEqual(upTo(rows || first))
  expect(rig.records().length - (rows || first)).toBe(fate === 'is replaced' ? 1 : 0)
  const gone = { code: 'FILE_GONE', reason: expect.stringContaining(`first ${first} rows`) }
  expect(rig.ledger.deadLetters).toMatchObject(rows ? [] : [gone])
})

test('four files at once each keep their own order', async () => {
  const rig = filesRig()
  for (const i of upTo(6)) rig.write(`${i}.csv`, csv(upTo(5000 * (i + 1), 5000 * i)))
  await rig.read({ concurrency: 4 })
  expect(rig.numbers().toSorted((a, b) => Math.floor(a / 5000) - Math.floor(b / 5000))).toEqual(upTo(30_000))
})

test.each([
  [{ from: 'http://ann:s3cret@host/' }, 'with the scheme ftp, ftps or sftp'],
  [{ from: 'ftp://ann:s3cret#1@host/' }, 'Give a password as "password"'],
  [{ from: 'ftp://host', hostKey: 'SHA256:x' }, 'the hostKey of stock does not apply to ftp://'],
  [{ value: Row }, 'must be json(schema)'],
  [{ after: { moveTo: '.' } }, 'with another folder'],
  [{ concurrency: 5 }, 'from 1 to 4'],
  [{ encoding: 'klingon' }, "the encoding of stock must be an encoding's label"],
  [{ setle: '1s' }, 'has no option "setle"'],
])('refuses %o', (options, message) => {
  const define = () =>
    topology('shop', (t) => t.files('stock', { to: 'stock', from: 'in', value: json(), ...options }))
  expect(define).toThrow(message)
  expect(define).not.toThrow('s3cret')
})
