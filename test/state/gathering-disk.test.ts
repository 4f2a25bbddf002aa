import * as fc from 'fast-check'
import { expect, test, vi } from 'vitest'
import { Trouble } from '../../src/error.ts'
import { OpenDisks } from '../../src/queries/open-disks.ts'
import { GatheringDisk } from '../../src/state/gathering-disk.ts'
import { emptyFolder, MemoryDisk } from '../../src/state/memory-disk.ts'
import { pairsOf, runOf, sorted, spanOf, textOf } from './runs.ts'

const markerOf = (count) => ({ at: `${count}.a`, reach: `${count}.a` })
const contentsOf = (disk) => pairsOf(disk.scan(1, null, 1e6).entries)
const KEY = '\0\x01key'

function disks() {
  const inner = new MemoryDisk(emptyFolder())
  return { inner, disk: new GatheringDisk(inner) }
}

test('reads see every write, and a crash leaves just what its marker says', async () => {
  const entry = fc.tuple(
    fc.nat(5).map((n) => `\0\x01${n}`),
    fc.constantFrom('', 'a', 'b', 'c'.repeat(9000), 'd'.repeat(40_000)),
  )
  const step = fc.tuple(fc.array(entry, { maxLength: 3 }), fc.nat(9))
  const property = fc.property(fc.array(step, { minLength: 10 }), (steps) => {
    const { inner, disk } = disks()
    const states = new Map([[inner.marker.at, []]])
    const model = new Map()
    for (const [index, [pairs, look]] of steps.entries()) {
      const run = runOf(sorted(new Map(pairs)))
      disk.write(run, markerOf(index + 1), false)
      run.fill(0)
      for (const [key, value] of pairs) model.set(key, value)
      states.set(
        disk.marker.at,
        sorted(model).filter(([, value]) => value !== ''),
      )
      expect(contentsOf(inner)).toEqual(states.get(inner.marker.at))
      if (look === 0) expect(contentsOf(disk)).toEqual(states.get(markerOf(index + 1).at))
      if (look === 1) expect(textOf(disk.get(spanOf('\0\x010'))) ?? '').toBe(model.get('\0\x010') ?? '')
    }
    void disk.close()
    expect(inner.marker).toEqual(markerOf(steps.length))
  })
  await fc.assert(property, { seed: 1, numRuns: 60 })
})

test('small writes share a transaction, 64 at most', () => {
  const { inner, disk } = disks()
  const write = vi.spyOn(inner, 'write')
  for (let count = 1; count <= 200; count++) disk.write(runOf([[KEY, `${count}`]]), markerOf(count), false)
  expect(write.mock.calls.map(([, { at }]) => at)).toEqual(['64.a', '128.a', '192.a'])
})

test('a read fails while the writes before it cannot be made, and sees them afterwards', () => {
  const { inner, disk } = disks()
  disk.write(runOf([[KEY, 'new']]), markerOf(1), false)
  vi.spyOn(inner, 'write').mockImplementationOnce(() => {
    throw new Error('no space left')
  })
  expect(() => disk.get(spanOf(KEY))).toThrow('no space left')
  expect(textOf(disk.get(spanOf(KEY)))).toBe('new')
})

test('once damage has cost it writes, no later write or read works, and its marker asks for a rebuild', () => {
  const inner = {
    marker: markerOf(1),
    get: () => spanOf('old'),
    write(_, marker) {
      const isDamaged = marker.at === '2.a'
      this.marker = isDamaged ? { at: null, reach: '0.' } : marker
      if (isDamaged) throw new Error('damaged')
    },
  }
  const disk = new GatheringDisk(inner)
  disk.write(runOf([[KEY, 'new']]), markerOf(2), false)
  expect(() => disk.get(spanOf(KEY))).toThrow('damaged')
  expect(() => disk.write(runOf([[`${KEY}2`, 'next']]), markerOf(3), false)).toThrow('damaged')
  expect(() => disk.get(spanOf(KEY))).toThrow('damaged')
  expect(disk.marker.at).toBeNull()
})

test('a query is left to Postgres while the disk cannot take its writes', async () => {
  const { inner, disk } = disks()
  const open = new OpenDisks({ open: async () => disk })
  await open.open('1-0')
  disk.write(runOf([[KEY, 'new']]), markerOf(1), false)
  vi.spyOn(inner, 'write').mockImplementationOnce(() => {
    throw new Trouble('STATE_DISK', 'no space left')
  })
  const ask = () =>
    open.readAt({ task: '1-0', state: '1.a', commit: '1.a' }, (own) => textOf(own.get(spanOf(KEY))))
  expect([await ask(), await ask()]).toEqual([undefined, 'new'])
})
