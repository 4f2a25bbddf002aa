import { expect, test } from 'vitest'
import { Replica } from '../../src/state/replica.ts'
import { withFreshDisk } from './fresh-disk.ts'
import { pairsOf, runOf } from './runs.ts'

test.each([0, 1, 1000, 1001, 2500])(
  'the marker names a commit only once all its %i changes are there',
  (count) =>
    withFreshDisk(async (disk) => {
      const replica = new Replica({ open: async () => disk } as never, '0_0' as never)
      await replica.open()
      const changes = Array.from({ length: count }, (_, i) => [`\0\x01${1000 + i}`, `${i}`])
      const between = Array.from(replica.apply(runOf(changes), '7.a'), () => disk.marker)
      expect(between.length > 0).toBe(count > 1000)
      for (const marker of between) expect(marker).toEqual({ at: '0.0', reach: '7.a' })
      expect(disk.marker).toEqual({ at: '7.a', reach: '7.a' })
      expect(pairsOf(disk.scan(1, null, 2 ** 20).entries)).toEqual(changes)
    }),
)
