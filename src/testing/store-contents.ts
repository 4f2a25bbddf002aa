import { parseTaskId, type TaskId } from '../plan/task-id.ts'
import { decompress } from '../state/blob.ts'
import { EntryReader } from '../state/entries.ts'
import { textOfBytes } from '../state/key.ts'
import { keyOf } from '../state/key-of.ts'
import { mergeEntries } from '../state/merge-entries.ts'
import { ValueCodec, versionOf } from '../state/value-codec.ts'
import { chunksFrom, type TaskRecord } from './edges/task-record.ts'

/** What a restore from the ledger would find in one store, over all of its stage's tasks, in key order. */
export function storeContents(
  tasks: Map<TaskId, TaskRecord>,
  store: { stage: number; id: number },
): Map<unknown, unknown> {
  const found: [text: string, value: unknown][] = []
  for (const [task, record] of tasks) {
    if (parseTaskId(task).stage !== store.stage) continue
    for (const reader = new EntryReader(stateOf(record)); reader.next(); ) {
      const { key, value } = reader
      if (value.length === 0 || key.view.getUint16(key.start) !== store.id) continue
      found.push([textOfBytes(key), new ValueCodec(versionOf(value)).decode(value)])
    }
  }
  return new Map(found.sort(([a], [b]) => (a < b ? -1 : 1)).map(([text, value]) => [keyOf(text), value]))
}

function stateOf(record: TaskRecord): Buffer {
  const { snapshot } = record.row
  const chunks = snapshot ? chunksFrom(record, snapshot.id, 0).map(decompress) : []
  return mergeEntries([...chunks, ...record.changelog.map(({ entries }) => entries)])
}
