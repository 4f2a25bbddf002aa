import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { EntryTable } from '../../src/state/entry-table.ts'
import { bytesText, pairsOf, sorted, spanOf, textOf } from './runs.ts'

test('holds what a Map holds, and drains what was set in key order', async () => {
  const action = fc.constantFrom(...Array(12).fill('set'), 'read', 'read', 'read', 'drain', 'drain', 'clear')
  const steps = fc.array(fc.tuple(action, fc.nat(), bytesText), { maxLength: 150, size: 'max' })
  const keys = fc.array(bytesText, { minLength: 1, maxLength: 40, size: 'max' })
  const property = fc.property(keys, steps, (keys, steps) => {
    const table = new EntryTable()
    const [held, changed] = [new Map(), new Map()]
    for (const [action, pick, value] of [...steps, ['drain']]) {
      if (action === 'drain' || action === 'clear') {
        const { changedBytes } = table
        const run = table.drain()
        expect(pairsOf(run)).toEqual(sorted(changed))
        expect(run.length).toBe(changedBytes)
        changed.clear()
        if (action === 'clear') for (const each of [table, held]) each.clear()
        continue
      }
      const key = keys[pick % keys.length]
      let at = table.find(spanOf(key))
      expect(at === 0 ? undefined : textOf(table.valueAt(at))).toBe(held.get(key))
      if (at === 0) {
        at = table.add(spanOf(key), spanOf('first'))
        held.set(key, 'first')
      }
      if (action === 'read') continue
      expect(textOf(table.valueAt(table.set(at, spanOf(value))))).toBe(value)
      for (const each of [held, changed]) each.set(key, value)
    }
  })
  await fc.assert(property, { seed: 1, numRuns: 150 })
})

test('sorts many keys, with ties at every depth', async () => {
  const short = await fc.sample(bytesText, { seed: 2, numRuns: 2000 })
  const numbered = Array.from({ length: 20_000 }, (_, i) => `customer-${(i * 7919) % 20_000}`)
  const keys = [...new Set([...short, ...numbered])]
  const table = new EntryTable()
  for (const key of keys) table.set(table.find(spanOf(key)) || table.add(spanOf(key)), spanOf('v'))
  expect(pairsOf(table.drain()).map(([key]) => key)).toEqual(keys.sort())
})

test('values that grow in turn take memory in proportion to their size', () => {
  const table = new EntryTable()
  for (let size = 1; size <= 2000; size++) {
    for (const key of [spanOf('a'), spanOf('b')])
      table.set(table.find(key) || table.add(key), spanOf('v'.repeat(size)))
  }
  expect(table.bytes).toBeLessThan(5 * table.drain().length)
})

test('a note lasts until the table is drained, whether or not its entry has changed', () => {
  const table = new EntryTable()
  const [read, written] = ['read', 'written'].map((name) => {
    table.find(spanOf(name))
    return table.add(spanOf(name), spanOf('a'))
  })
  for (const changes of [true, false]) {
    if (changes) table.set(written, spanOf('b'))
    for (const at of [read, written]) table.setNote(at, 7)
    expect([table.noteAt(read), table.noteAt(written)]).toEqual([7, 7])
    table.drain()
    expect([table.noteAt(read), table.noteAt(written)]).toEqual([0, 0])
  }
})

test('a purge frees the room of keys that came and went, and keeps what a drain must give', () => {
  const table = new EntryTable({ emptyDeletes: true })
  const set = (key, value) => table.set(table.find(spanOf(key)) || table.add(spanOf(key)), spanOf(value))
  set('drained', 'a')
  table.drain()
  set('drained', '')
  set('kept', 'b')
  const { bytes } = table
  for (let n = 0; n < 5000; n++) for (const value of ['some value', '']) set(`gone-${n}`, value)
  expect(table.purge()).toBe(true)
  expect(table.bytes).toBeLessThan(2 * bytes)
  expect(pairsOf(table.drain())).toEqual([
    ['drained', ''],
    ['kept', 'b'],
  ])
})
