import type { Source, Topology } from '../dsl/graph.ts'
import { MillraceError } from '../error.ts'

export function sourceOf({ id, sources }: Topology, topic: string): Source {
  const source = sources.find((each) => each.topic === topic)
  if (source !== undefined) return source
  const known = sources.map((each) => each.topic).join(', ')
  throw new MillraceError('TOPIC_UNKNOWN', `${topic} is no source of ${id}. Its sources are ${known}`)
}

export function unknownPartition(topic: string, partitions: number): MillraceError {
  return new MillraceError('PARTITION_UNKNOWN', `${topic} has only the partitions 0 to ${partitions - 1}`)
}
