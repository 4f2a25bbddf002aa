import type { Topic } from '../../engine/ports/log.ts'
import type { Broker } from '../broker.ts'
import { errorName } from '../error-code.ts'
import { listOffsets } from '../list-offsets.ts'
import { readMetadata } from '../metadata.ts'
import type { PartitionReader } from './reader.ts'

/**
 * The readers with fixed partitions whose topic may have grown. Call it right after sending a fetch: the
 * broker serves a connection in order, so the answer is newer than every record of that fetch.
 */
export async function outgrown(broker: Broker, readers: PartitionReader[]): Promise<Set<PartitionReader>> {
  const fixed = readers.filter((reader) => reader.request.fixedPartitions)
  const byName = Map.groupBy(fixed, (reader) => reader.request.topic.name)
  const checks = Array.from(byName.values()).flatMap((sameName) =>
    Array.from(Map.groupBy(sameName, (reader) => reader.request.topic.partitions).values(), async (alike) =>
      (await isUnchanged(broker, alike[0]!.request.topic)) ? [] : alike,
    ),
  )
  return new Set((await Promise.all(checks)).flat())
}

// Metadata lists every partition. Asking for the one past the last costs the same for any number of them.
async function isUnchanged(broker: Broker, { name, partitions }: Topic): Promise<boolean> {
  const [answer] = await listOffsets(broker, name, [partitions], 'end')
  if (answer && errorName(answer.errorCode) === 'UNKNOWN_TOPIC_OR_PARTITION') return true
  const layout = (await readMetadata(broker, [name])).topics.get(name)!
  return !(layout instanceof Error) && layout.topic.partitions <= partitions
}
