import { gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { Different, Trail } from '../../../src/feeds/reader/trail.ts'
import { read } from './read.ts'

/** The rows that each file adds to the one before it. */
async function added(files, name = 'file.csv') {
  let trail = new Trail()
  const all = []
  for (const file of files) {
    trail = new Trail(trail.mark)
    all.push((await read(file, {}, { name, trail })).map((row) => Object.values(JSON.parse(row)).join()))
  }
  return all
}

test('the same file adds nothing, and a grown one its new rows', async () => {
  const files = [
    'a,b\n',
    'a,b\n1,2',
    'a,b\r\n1,2\r\n',
    gzipSync('a,b\n1,2\n3,4\n5,6\n'),
    'a,b\n1,2\n3,4\n5,6',
  ]
  expect(await added(files)).toEqual([[], ['1,2'], [], ['3,4', '5,6'], []])
  expect(await added(['[{"a":1}]', '[{"a":1},{"a":2}]'], 'file.json')).toEqual([['1'], ['2']])
})

test('a last row that was cut short is read again in full', async () => {
  const files = ['a,b\n1,2\n3,4', 'a,b\n1,2\n3,45\n6,7', 'a,b\n1,2\n3,45\n6,7\n8,9']
  expect(await added(files)).toEqual([['1,2', '3,4'], ['3,45', '6,7'], ['8,9']])
})

test.each([
  ['file.csv', 'a,b\n1,22\n3,"x\ny ""z""\n\nw"\n4,é\n5,66\n'],
  ['file.csv', 'a,b\r\n1,22\r\n3,"x\r\n\r\ny\r\nz"\r\n5,66\r\n'],
  ['file.jsonl', '{"a":1}\n{"a": "é"}\r\n123\n'],
])('wherever %s of %j is cut, each row comes whole once, and a part of one is named', async (name, text) => {
  const file = Buffer.from(text)
  const rows = await read(file, {}, { name })
  for (let end = text.indexOf('\n') + 1; end < file.length; end++) {
    const first = new Trail()
    const early = await read(file.subarray(0, end), {}, { name, trail: first })
    const trail = new Trail(first.mark)
    const late = await read(file, {}, { name, trail })
    const whole = early.filter((row) => rows.includes(row))
    expect([...whole, ...late]).toEqual(rows)
    expect(trail.cut !== undefined).toBe(whole.length < early.length)
  }
})

test.each(['a,b\n1,9\n3,4\n5,6', 'a,b\n1,2\n3,5', 'a,c\n1,2\n3,4', 'a,b\n1,2', ''])(
  '%j is different',
  async (file) => {
    await expect(added(['a,b\n1,2\n3,4', file])).rejects.toThrow(Different)
  },
)

test('a long file resumes at its row', async () => {
  const file = (rows) => `a,b\n${Array.from({ length: rows }, (_, i) => `${i},x\n`).join('')}`
  expect((await added([file(30_000), file(30_002)]))[1]).toEqual(['30000,x', '30001,x'])
})
