import { type Extent, measureTopic } from '../../engine/deployment.ts'
import { MillraceError } from '../../error.ts'
import { offsetsAtTime, offsetsOfGroup } from '../../kafka/find-offsets.ts'
import type { Servers } from '../servers.ts'
import { unknownPartition } from '../source-of.ts'

export type Target = 'start' | 'end' | { offset: number } | { time: number } | { group: string }

/** Where one partition is to go on from. */
export interface Aim {
  extent: Extent
  partition: number
  offset: number
  /** Whether that is the end, which a running task may have passed since it was measured. */
  isEnd: boolean
}

/** For one partition of a topic, or for all. */
export async function aimsIn(servers: Servers, topic: string, target: Target, only?: number): Promise<Aim[]> {
  const named = await namedOffsets(servers, topic, target)
  const extent = await measureTopic(servers.log, topic)
  if (only !== undefined && only >= extent.topic.partitions)
    throw unknownPartition(topic, extent.topic.partitions)
  return extent.bounds.flatMap(({ start, end }, partition) => {
    if ((only ?? partition) !== partition) return []
    const offset = offsetOf(target, named.get(partition), start, end)
    if (offset === undefined) {
      const message = `that group has no offset in ${topic}/${partition}. Check its name, or reset each partition with --partition`
      throw new MillraceError('OFFSET_MISSING', message)
    }
    if (offset < start || offset > end) {
      const message = `${topic}/${partition} can be read from ${start} to ${end}, and ${offset} lies outside that`
      throw new MillraceError('OFFSET_OUT_OF_RANGE', message)
    }
    return { extent, partition, offset, isEnd: target === 'end' }
  })
}

async function namedOffsets({ kafka }: Servers, topic: string, target: Target): Promise<Map<number, number>> {
  if (typeof target === 'string' || 'offset' in target) return new Map()
  return 'time' in target
    ? offsetsAtTime(kafka, topic, target.time)
    : offsetsOfGroup(kafka, topic, target.group)
}

function offsetOf(target: Target, named: number | undefined, start: number, end: number): number | undefined {
  if (typeof target === 'string') return target === 'start' ? start : end
  if ('offset' in target) return target.offset
  return named ?? ('time' in target || start === end ? end : undefined)
}
