import { expect, test } from 'vitest'
import { restore } from '../../src/engine/restore.ts'
import { compress } from '../../src/state/blob.ts'
import { ByteWriter } from '../../src/state/byte-writer.ts'
import { NO_COMMIT, sequenceOf } from '../../src/state/commit-id.ts'
import { writeEntry } from '../../src/state/entries.ts'
import { Replica } from '../../src/state/replica.ts'
import { Span } from '../../src/state/span.ts'
import { FakeDisks } from '../simulation/edges/disks.ts'
import { rig, TASK } from './rig.ts'

function entriesOf(values) {
  const entries = new ByteWriter(64)
  for (const [key, value] of Object.entries(values))
    writeEntry(entries, new Span(Buffer.from(key)), new Span(Buffer.from(value)))
  return entries.finish()
}

/** A task's history: the changes by commit, and a snapshot's values if it has one. */
function history(commits, snapshot) {
  const ids = Object.keys(commits)
  const blobs = ids.map((commit, at) => ({
    commit,
    parent: ids[at - 1] ?? NO_COMMIT,
    entries: entriesOf(commits[commit]),
  }))
  const published = snapshot && { id: ids.at(-1), label: snapshot.label, chunks: 1, bytes: 1 }
  return {
    row: { task: TASK, state: ids.at(-1), logBytes: 1, snapshot: published ?? null },
    ledger: {
      changes: async (_, after) => blobs.filter(({ commit }) => sequenceOf(commit) > after),
      chunks: async () => [compress(entriesOf(snapshot.values))],
    },
  }
}

/** Restores one disk to each history in turn. Gives its values, and whether the last restore rebuilt it. */
async function restoreInTurn(...histories) {
  const { make, world, until } = rig()
  const volume = new Map()
  const replica = new Replica(new FakeDisks(world, make().process, volume), TASK)
  let before: unknown
  for (const { row, ledger } of histories) {
    before = volume.get(TASK)
    let isOver = false
    const restored = restore(row, { replica, ledger, progress: async () => {} })
    world.spawn(restored.then(() => (isOver = true)))
    await until(() => isOver)
  }
  const { entries, marker } = volume.get(TASK)
  const { state } = histories.at(-1).row
  expect(marker).toEqual({ at: state, reach: state })
  const values = Object.fromEntries(entries.toArray().map(([key, value]) => [key, `${value}`]))
  return { values, isRebuilt: volume.get(TASK) !== before }
}

const FIRST = { '1.a': { x: 'first' } }
const LOST = { ...FIRST, '2.lost': { y: 'lost' } }

test('a disk that is behind in the same history is kept', async () => {
  const result = await restoreInTurn(history(FIRST), history({ ...FIRST, '2.b': { z: 'new' } }))
  expect(result).toEqual({ values: { x: 'first', z: 'new' }, isRebuilt: false })
})

test.each([
  ['has not reached its sequence number', FIRST, {}],
  ['has used its sequence number again', { ...FIRST, '2.b': { z: 'new' } }, { z: 'new' }],
  ['has gone past it', { ...FIRST, '2.b': { z: 'old' }, '3.b': { z: 'new' } }, { z: 'new' }],
])('a lost commit leaves the disk when the ledger %s', async (_, commits, later) => {
  const expected = { values: { x: 'first', ...later }, isRebuilt: true }
  expect(await restoreInTurn(history(LOST), history(commits))).toEqual(expected)

  // The scan saw the lost commit, and the restore ended before the changelog after the label was read.
  const loaded = history(LOST, { label: '1.a', values: { x: 'first', y: 'lost' } })
  loaded.ledger.changes = async () => []
  expect(await restoreInTurn(loaded, history(commits))).toEqual(expected)
})
