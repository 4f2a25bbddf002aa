import { afterEach, expect, test, vi } from 'vitest'
import { MemoryDisk } from '../../src/state/memory-disk.ts'
import { checkSeeds } from './check.ts'
import { OPERATORS } from './random-topology.ts'

afterEach(() => vi.restoreAllMocks())

test('results do not change with batches, caches, workers, restarts or lost disks', async () => {
  const used = await checkSeeds(1, 60)
  expect(Object.keys(OPERATORS).filter((name) => !used.includes(name))).toEqual([])
})

test('they do change if state that has left the cache is lost', async () => {
  vi.spyOn(MemoryDisk.prototype, 'get').mockReturnValue(undefined)
  vi.spyOn(MemoryDisk.prototype, 'walk').mockReturnValue(undefined)
  await expect(checkSeeds(1, 60)).rejects.toThrow(/variant [1-9].*to deeply equal/)
})
