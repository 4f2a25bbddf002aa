import { expect, test, vi } from 'vitest'
import { OpenBatch } from '../../src/engine/open-batch.ts'
import { Runner } from '../../src/engine/runner.ts'
import { Trouble } from '../../src/error.ts'
import { Cache } from '../../src/state/cache.ts'
import { emptyFolder, MemoryDisk } from '../../src/state/memory-disk.ts'
import { pairsOf, spanOf } from '../state/runs.ts'

test('trouble after a due item has left its store, and before it has fired, leaves the item in the last batch', () => {
  const cache = new Cache(new MemoryDisk(emptyFolder()))
  const batch = new OpenBatch(cache, new Map(), undefined)
  cache.put(1, 'window', spanOf('total'))
  batch.keep(undefined)
  const damaged = new Trouble('STATE_DAMAGED', 'the state is damaged')
  const advance = () => {
    cache.put(1, 'window', spanOf(''))
    throw damaged
  }
  const stop = vi.fn()
  const parts = { clock: { now: () => 0 }, state: { cache, step: () => false }, processor: { advance } }
  new Runner({ ...parts, batch, stop }).step(1, { bytes: 1000, records: 10 })
  expect(stop).toHaveBeenCalledWith(damaged)
  expect(pairsOf(cache.drain())).toEqual([['\0\x01window', 'total']])
})
