import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { crc32c } from '@node-rs/crc32'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { DAMAGE } from './damage.ts'
import { KB, KEY, range, rig, soon } from './rig.ts'

const END = 600

async function filled(key = undefined) {
  const it = await rig({ partitions: 2, key, limitBytes: 256 * KB })
  for (const partition of [0, 1]) it.log.produceBatches(END / 10, partition)
  await it.fill()
  await it.reopen()
  return it
}

/** Changes the first frame of a segment, and gives it checksums that match. */
function forge(file: string, change: (frame: Buffer) => unknown) {
  const bytes = readFileSync(file)
  change(bytes)
  const header = bytes.readUInt16BE(10)
  bytes.writeUInt32BE(crc32c(bytes.subarray(header, header + bytes.readUInt32BE(12))), 16)
  bytes.writeUInt32BE(crc32c(bytes.subarray(8, header), 0), 4)
  writeFileSync(file, bytes)
}

test.each(Object.keys(DAMAGE))('%s: the range is read from the log again, or else named', async (kind) => {
  const property = fc.asyncProperty(
    fc.record({
      key: fc.constantFrom(undefined, KEY),
      segment: fc.nat(),
      share: fc.nat(999_999).map((n) => ((n * 7919) % 1e6) / 1e6),
      restarts: fc.boolean(),
    }),
    async ({ key, segment, share, restarts }) => {
      const it = await filled(key)
      const segments = it.segments()
      DAMAGE[kind](segments[segment % segments.length], share, it.segments(1)[0])
      const [{ problems, ranges }, sound] = await it.survey({ key })
      expect([problems.length > 0, sound.problems]).toEqual([true, []])
      const lost = range(0, END).filter(
        (offset) => !ranges.some(({ from, next }) => from <= offset && offset < next),
      )
      expect(lost.length).toBeGreaterThan(0)
      expect(lost.length).toBeLessThan(END / 3)

      if (restarts) await it.reopen()
      it.log.fetched = []
      expect(await it.read()).toEqual({ offsets: range(0, END) })
      expect(it.log.fetched).toEqual(lost)
      expect(it.warnings.join()).toContain('the spool is damaged')

      it.log.deleteAll()
      const { offsets, halt } = await it.read()
      expect(offsets).toEqual(range(0, lost[0]))
      expect(halt.message).toContain(`offsets ${lost[0]} to ${lost.at(-1)} were deleted`)
      await it.end()
    },
  )
  await fc.assert(property, { seed: 1, numRuns: 6, endOnFailure: true })
})

test('filling closes the gaps that a start has found, while the log still has their records', async () => {
  const it = await filled()
  DAMAGE['missing segment'](it.segments()[1])
  DAMAGE['torn tail'](it.segments().at(-1), 0.5)
  await it.reopen()
  await it.fill()
  it.log.deleteAll()
  expect(await it.read()).toEqual({ offsets: range(0, END) })
  await soon(async () => expect((await it.survey())[0].problems).toEqual([]))
})

test.each(['garbled', 'missing'])('a pointer that is %s acks nothing', async (kind) => {
  const it = await filled()
  it.confirm(105)
  await it.spool.close()
  const file = join(it.folder(), 'ack.pointer')
  if (kind === 'missing') rmSync(file)
  else writeFileSync(file, readFileSync(file, 'utf8').replace('105', '905'))
  expect((await it.survey())[0].problems).toEqual(['ack.pointer is missing or damaged'])
  it.spool = undefined
  await it.reopen()
  await it.reopen()
  it.log.deleteAll()
  expect(await it.read(it.request(0, 105))).toEqual({ offsets: range(105, END) })
  expect((await it.survey())[0].problems).toEqual([])
})

test('an encrypted frame that was changed is refused, though its checksums match', async () => {
  const it = await filled(KEY)
  // This is in the batch's first offset, which its own checksum leaves out.
  forge(it.segments()[0], (frame) => {
    frame[frame.readUInt16BE(10) + 7] ^= 1
  })
  it.log.deleteAll()
  expect(await it.read()).toMatchObject({ offsets: [], halt: { code: 'OFFSET_OUT_OF_RANGE' } })
})

test('a newer format is not taken for damage', async () => {
  const it = await filled()
  forge(it.segments()[0], (frame) => frame.writeUInt16BE(2, 8))
  await expect(it.reopen()).rejects.toThrow(/orders-0: The spool has format 2/)
})
