import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { LmdbDisk } from '../../../src/state/lmdb/lmdb-disk.ts'
import { MARKER, withFreshDisk } from '../fresh-disk.ts'
import { bytesText, pairsOf, runOf, sorted, spanOf, textOf } from '../runs.ts'

const STORES = [1, 2, 256]
const key = fc
  .tuple(fc.constantFrom(...STORES), bytesText)
  .map(([store, text]) => String.fromCharCode(store >> 8, store & 0xff) + text)

function* chunksOf(disk, maxBytes) {
  for (const store of STORES) {
    let after = null
    do {
      const { entries, next } = disk.scan(store, after, maxBytes)
      yield entries
      after = next
    } while (after !== null)
  }
}

test('a disk, and a copy appended from its scan, hold what a Map holds', async () => {
  const keys = fc.array(key, { minLength: 1, maxLength: 60, size: 'max' })
  const writes = fc.array(fc.array(fc.tuple(fc.nat(), bytesText), { maxLength: 40, size: 'max' }), {
    maxLength: 4,
  })
  const property = fc.asyncProperty(keys, writes, fc.constantFrom(1, 600, 65_536), (keys, writes, maxBytes) =>
    withFreshDisk(async (disk) => {
      const runs = writes.map((run) =>
        sorted(new Map(run.map(([pick, value]) => [keys[pick % keys.length], value]))),
      )
      for (const run of runs) disk.write(runOf(run), MARKER, false)
      const model = new Map([...new Map(runs.flat())].filter(([, value]) => value !== ''))
      const chunks = [...chunksOf(disk, maxBytes)]
      expect(sorted(chunks.flatMap(pairsOf))).toEqual(sorted(model))
      await withFreshDisk((copy) => {
        for (const chunk of chunks) copy.write(chunk, MARKER, true)
        for (const each of [disk, copy]) {
          for (const key of keys) expect(textOf(each.get(spanOf(key)))).toBe(model.get(key))
          each.verify()
        }
      })
    }),
  )
  await fc.assert(property, { seed: 1, numRuns: 60 })
})

test('a scan goes on after a key that has since been deleted', () =>
  withFreshDisk((disk) => {
    const [first, second] = [`\0\x01${'a'.repeat(600)}`, '\0\x01b']
    disk.write(
      runOf([
        [first, '1'],
        [second, '2'],
      ]),
      MARKER,
      false,
    )
    const { next } = disk.scan(1, null, 1)
    disk.write(runOf([[first, '']]), MARKER, false)
    expect(pairsOf(disk.scan(1, next, 100).entries)).toEqual([[second, '2']])
  }))

test('an append out of order is refused whole', () =>
  withFreshDisk((disk) => {
    const run = runOf([
      ['\0\x01b', '1'],
      ['\0\x01a', '2'],
    ])
    expect(() => disk.write(run, MARKER, true)).toThrow('out of order')
    expect(disk.get(spanOf('\0\x01b'))).toBeUndefined()
    expect(disk.marker.at).toBe('0.0')
  }))

test.each([-1, 1])('a key of an upper page that is off by %i is found by a check', (shift) =>
  withFreshDisk(async (disk, folder) => {
    const keys = Array.from({ length: 2000 }, (_, i) => `\0\x01key-${10_000 + i}`)
    disk.write(runOf(keys.map((key) => [key, 'value'])), MARKER, true)
    disk.verify()
    await disk.close()
    const file = join(folder, 'data.mdb')
    const bytes = readFileSync(file)
    // A leaf has each key before its value. Upper pages have the first key of each leaf alone.
    const upper = [...bytes.toString('latin1').matchAll(/key-1\d\d\d[1-8](?!value)/g)]
    for (const { 0: key, index } of upper) if (key === upper[0][0]) bytes[index + key.length - 1] += shift
    writeFileSync(file, bytes)
    const damaged = new LmdbDisk(folder)
    expect(keys.filter((key) => damaged.get(spanOf(key)) === undefined)).toHaveLength(1)
    expect(() => damaged.verify()).toThrow('cannot be looked up')
    await damaged.close()
  }),
)

test.each([
  ['a value', 'key', 'target'],
  ['a large value', 'key', `${'v'.repeat(100_000)}target`],
  ['the end of a long key', `${'k'.repeat(600)}target`, 'value'],
])('a changed bit in %s is found by a read, a scan and a check', (_, name, value) =>
  withFreshDisk(async (disk, folder) => {
    const key = `\0\x01${name}`
    disk.write(runOf([[key, value]]), MARKER, false)
    await disk.close()
    const file = join(folder, 'data.mdb')
    const bytes = readFileSync(file)
    bytes[bytes.indexOf('target')] ^= 1
    writeFileSync(file, bytes)
    const damaged = new LmdbDisk(folder)
    expect(damaged.marker).toEqual(MARKER)
    expect(() => damaged.verify()).toThrow('checksum')
    for (const read of [() => damaged.get(spanOf(key)), () => damaged.scan(1, null, 100)])
      expect(read).toThrow(expect.objectContaining({ code: 'STATE_DAMAGED' }))
    expect(damaged.marker.at).toBeNull()
    await damaged.close()
  }),
)
