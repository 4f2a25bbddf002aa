import type { Bounds, ReadRequest, Topic } from '../../engine/ports/log.ts'
import { Halt } from '../../error.ts'

function accept({ name }: Topic): string {
  return `\`millrace accept <module> --topic ${name}\``
}

/** The halt that is due if the topic is no longer as the request knows it. */
export function topicChanged({ topic, fixedPartitions }: ReadRequest, now: Topic): Halt | undefined {
  if (now.id !== topic.id || now.cluster !== topic.cluster) {
    const what =
      now.cluster === topic.cluster
        ? `was deleted and created again (its id was ${topic.id} and is ${now.id})`
        : `is on another cluster (${now.cluster}, not ${topic.cluster})`
    return new Halt(
      'TOPIC_RECREATED',
      `The topic "${topic.name}" ${what}, so the stored offsets do not apply to it. ` +
        `To read the new topic, run ${accept(topic)}.`,
    )
  }
  if (fixedPartitions && now.partitions > topic.partitions) {
    return new Halt(
      'PARTITIONS_ADDED',
      `The topic "${topic.name}" grew from ${topic.partitions} to ${now.partitions} partitions, so keys no longer ` +
        `arrive where their state is. Rebuild the state under a new application id, or run ${accept(topic)}.`,
    )
  }
  return undefined
}

/** The halt that is due if `offset` cannot be read from. */
export function outOfRange(
  { topic, partition }: ReadRequest,
  offset: number,
  bounds: Bounds,
): Halt | undefined {
  if (offset >= bounds.start && offset <= bounds.end) return undefined
  const what =
    offset < bounds.start
      ? `starts at offset ${bounds.start}: offsets ${offset} to ${bounds.start - 1} were deleted before they were read. If a worker's spool holds them (\`millrace spool\` tells), start that worker`
      : `ends at offset ${bounds.end}: Kafka has lost offsets ${bounds.end} to ${offset - 1}, which were already read`
  return new Halt(
    'OFFSET_OUT_OF_RANGE',
    `Partition ${partition} of the topic "${topic.name}" ${what}. To go on without them, run ${accept(topic)}.`,
  )
}

/** The halt for records that were read, and that a new leader does not have. */
export function truncated({ topic, partition }: ReadRequest, offset: number, divergesAt: number): Halt {
  return new Halt(
    'LOG_TRUNCATED',
    `Partition ${partition} of the topic "${topic.name}" was cut back to offset ${divergesAt} after it had been read ` +
      `up to ${offset}, as an unclean leader election does. Records now written between the two are unread. ` +
      'Send them again if they matter, then restart the worker.',
  )
}
