import { afterEach, expect, test, vi } from 'vitest'
import { restore } from '../../src/engine/restore.ts'
import { Upstream } from '../../src/engine/time/upstream.ts'
import { BatchBuffer } from '../../src/outbox/batch-buffer.ts'
import { Cache } from '../../src/state/cache.ts'
import { sequenceOf } from '../../src/state/commit-id.ts'
import { MemoryOutbox } from '../../src/testing/edges/memory-outbox.ts'
import { Broker } from './edges/broker.ts'
import { Database } from './edges/database.ts'
import { FakeBuffer } from './edges/sink.ts'
import { RELAY_EVERY, simulate } from './simulate.ts'

// Each test takes one safeguard out, and the simulation must then find wrong results.

const MOST_SEEDS = 1000
const NOTHING = Buffer.alloc(0)

vi.mock('../../src/engine/restore.ts', { spy: true })
const real = await vi.importActual('../../src/engine/restore.ts')

afterEach(() => {
  vi.restoreAllMocks()
  vi.mocked(restore).mockReset()
})

async function expectWrongResults(every = 1) {
  for (let seed = every; seed <= MOST_SEEDS; seed += every) {
    const failure = await simulate(seed).catch((error) => error)
    // A spy keeps the arguments of every call, and with them each seed's whole world.
    vi.clearAllMocks()
    if (!failure.message?.includes('failed: results:')) continue
    expect(failure.message).toContain(`npm run simulate -- --seeds 1 --from ${seed}`)
    vi.restoreAllMocks()
    vi.mocked(restore).mockReset()
    // So it is the sabotage that broke this seed.
    await simulate(seed)
    return
  }
  expect.fail(`none of ${MOST_SEEDS} seeds had wrong results`)
}

/** Makes every restore start from what `forge` says that the disk holds. */
function forgeMarkers(forge) {
  vi.mocked(restore).mockImplementation(async (row, context) => {
    await context.replica.open()
    const { disk } = context.replica
    const forged = disk.marker.at === null ? undefined : forge(disk.marker, row)
    if (forged) disk.write(NOTHING, forged, false)
    return real.restore(row, context)
  })
}

test('without the fence', async () => {
  vi.spyOn(Database.prototype, 'isAt').mockReturnValue(true)
  await expectWrongResults()
})

test('without the check that a disk is in the history of the ledger', async () => {
  forgeMarkers(({ at }, { state }) => {
    const isLost = at !== state && sequenceOf(at) >= sequenceOf(state)
    return isLost && { at: state, reach: state }
  })
  await expectWrongResults()
})

test('without the check that a half-applied commit is in the history of the ledger', async () => {
  forgeMarkers(({ at, reach }) => at !== reach && { at, reach: at })
  await expectWrongResults()
})

test('without the rollback of state', async () => {
  vi.spyOn(Cache.prototype, 'undo').mockImplementation(() => {})
  await expectWrongResults()
})

test('without the rollback of rows', async () => {
  vi.spyOn(FakeBuffer.prototype, 'undo').mockImplementation(() => {})
  await expectWrongResults()
})

test('without the fence on a producer', async () => {
  vi.spyOn(Broker.prototype, 'isCurrent').mockReturnValue(true)
  await expectWrongResults(RELAY_EVERY)
})

test('without the marker of what has been published', async () => {
  vi.spyOn(Broker.prototype, 'markerOf').mockReturnValue(undefined)
  vi.spyOn(MemoryOutbox.prototype, 'setStanding').mockResolvedValue()
  await expectWrongResults(RELAY_EVERY)
})

test('without the rollback of output', async () => {
  vi.spyOn(BatchBuffer.prototype, 'undo').mockImplementation(() => {})
  await expectWrongResults(RELAY_EVERY)
})

test('without waiting for the slowest partition before a window closes', async () => {
  const { hear } = Upstream.prototype
  vi.spyOn(Upstream.prototype, 'hear').mockImplementation(function (writer, mark) {
    return hear.call(this, writer, { ...mark, bound: Number.MAX_SAFE_INTEGER })
  })
  await expectWrongResults(RELAY_EVERY)
})
