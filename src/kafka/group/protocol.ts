import { randomUUID } from 'node:crypto'
import { Reader, Writer } from '@platformatic/kafka'
import type { Offer } from '../../engine/ports/group.ts'
import { parseTaskId, type TaskId } from '../../plan/task-id.ts'
import { assign, type Member } from './assignor.ts'

// Subscriptions and assignments are version 0 of Kafka's consumer protocol, which its tools can show.
// Millrace's own part is JSON in their user data.

/** With this type, Kafka takes the group for one of consumers. */
export const PROTOCOL_TYPE = 'consumer'

/** The assignor's name. Kafka keeps a consumer that does not know it out of the group. */
export const PROTOCOL_NAME = 'millrace'

/** A member's share of a generation. */
export interface Assignment {
  tasks: TaskId[]
  /** The `stagesKey` of the offer for which it was made. */
  stages: string
}

/** Equal for two offers exactly if the assignor sees the same stages and only copies in them. */
export function stagesKey({ stages, onlyCopies }: Pick<Offer, 'stages' | 'onlyCopies'>): string {
  const sorted = stages.toSorted((a, b) => a.id - b.id)
  const shapes = sorted.map(({ id, partitions, topics }) => [id, partitions, topics.toSorted()])
  return JSON.stringify([...shapes, ...onlyCopies.toSorted()])
}

/** What a member sends when it joins. */
export function encodeSubscription(
  { stages, running, onDisk, onlyCopies }: Offer,
  assigned: TaskId[],
): Buffer {
  const topics = [...new Set(stages.flatMap((stage) => stage.topics))]
  // Kafka starts a rebalance for a member that it knows only if these bytes differ from its last.
  const userData = { stages, running, onDisk, onlyCopies, assigned, nonce: randomUUID() }
  return Writer.create()
    .appendInt16(0)
    .appendArray(topics, (writer, topic) => writer.appendString(topic, false), false, false)
    .appendBytes(Buffer.from(JSON.stringify(userData)), false).buffer
}

/** The leader's work: each member's assignment, from each member's subscription. */
export function assignAll(
  joined: { memberId: string; metadata: Buffer | null }[],
): { memberId: string; assignment: Buffer }[] {
  const members = joined.map(({ memberId, metadata }) => decodeMember(memberId, metadata))
  const tasks = assign(members)
  return members.map((member) => ({
    memberId: member.id,
    assignment: encodeAssignment(member, tasks.get(member.id)!),
  }))
}

/** Undefined if something other than Millrace made the assignment. */
export function decodeAssignment(bytes: Buffer): Assignment | undefined {
  const data = userDataOf<Assignment>(bytes, (reader) => {
    reader.readString(false)
    reader.readArray(() => reader.readInt32(), false, false)
  })
  return Array.isArray(data?.tasks) && typeof data.stages === 'string' ? (data as Assignment) : undefined
}

/** A member whose offer cannot be read gets no tasks, and does not stop the others from getting theirs. */
function decodeMember(id: string, bytes: Buffer | null): Member {
  const data = bytes && userDataOf<Member>(bytes, (reader) => reader.readString(false))
  const list = <Item>(items: Item[] | undefined): Item[] => (Array.isArray(items) ? items : [])
  const stages = list(data?.stages).filter(
    (stage) => Number.isInteger(stage?.id) && stage.partitions >= 0 && Array.isArray(stage.topics),
  )
  return {
    id,
    stages,
    running: list(data?.running),
    onDisk: list(data?.onDisk),
    onlyCopies: list(data?.onlyCopies),
    assigned: list(data?.assigned),
  }
}

function encodeAssignment(member: Member, tasks: TaskId[]): Buffer {
  const topicsOf = new Map(member.stages.map((stage) => [stage.id, stage.topics]))
  const partitions = new Map<string, Set<number>>()
  for (const { stage, partition } of tasks.map(parseTaskId)) {
    for (const topic of topicsOf.get(stage)!)
      partitions.set(topic, (partitions.get(topic) ?? new Set()).add(partition))
  }
  const userData: Assignment = { tasks, stages: stagesKey(member) }
  const writeTopic = (writer: Writer, [topic, numbers]: [string, Set<number>]): Writer =>
    writer
      .appendString(topic, false)
      .appendArray([...numbers], (_, number) => writer.appendInt32(number), false, false)
  return Writer.create()
    .appendInt16(0)
    .appendArray([...partitions], writeTopic, false, false)
    .appendBytes(Buffer.from(JSON.stringify(userData)), false).buffer
}

/** Both messages are a version, a list of topics and the user data. */
function userDataOf<Data>(bytes: Buffer, skipTopic: (reader: Reader) => unknown): Partial<Data> | undefined {
  try {
    const reader = Reader.from(bytes).skip(2)
    reader.readArray(skipTopic, false, false)
    return JSON.parse(reader.readBytes(false).toString())
  } catch {
    return undefined
  }
}
