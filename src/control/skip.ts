import type { Topology } from '../dsl/graph.ts'
import { measureTopic } from '../engine/deployment.ts'
import type { Position } from '../engine/ports/ledger.ts'
import { MillraceError } from '../error.ts'
import { stageReading } from '../plan/plan.ts'
import { splitStages } from '../plan/stages.ts'
import { type TaskId, taskId } from '../plan/task-id.ts'
import { audit } from '../postgres/ledger/audit.ts'
import { setPositions } from '../postgres/ledger/move-tasks.ts'
import { readPlan } from '../postgres/ledger/plans.ts'
import { requireCurrentSchema } from '../postgres/ledger/schema.ts'
import { withTaskLock } from '../postgres/ledger/task-lock.ts'
import { readRow } from '../postgres/ledger/task-rows.ts'
import type { Sql } from '../postgres/sql.ts'
import { readRecords } from './read-records.ts'
import type { Servers } from './servers.ts'
import { unknownPartition } from './source-of.ts'

export interface SkipRequest {
  topic: string
  partition: number
  offset: number
  dryRun: boolean
}

export interface Skip {
  task: TaskId
  /** Offsets that the task has to process before it. */
  before: number
  /** Whether the later records of its key will wait behind its dead letter. */
  holdsKey: boolean
}

/**
 * Marks a record in its task's row. The task makes the dead letter when it gets there, in an ordinary commit, so that
 * happens once, the records before it are processed, and a held key is held.
 */
export async function skipRecord(topology: Topology, servers: Servers, request: SkipRequest): Promise<Skip> {
  const { topic, partition, offset, dryRun } = request
  const { database, log } = servers
  const place = `${topic}/${partition}@${offset}`
  await requireCurrentSchema(database)
  const plan = await readPlan(database, topology.id)
  const stage = plan && stageReading(plan, topic)
  const reader = splitStages(topology).find(({ inputs }) => inputs.some((each) => each.topic === topic))
  if (stage === undefined || reader === undefined)
    throw new MillraceError('TOPIC_UNKNOWN', `${topology.id} does not read ${topic}, or has not run yet`)
  const extent = await measureTopic(log, topic)
  const partitions = Math.min(stage.partitions, extent.topic.partitions)
  if (partition >= partitions) throw unknownPartition(topic, partitions)
  const { start, end } = extent.bounds[partition]!
  const reading = { topic: extent.topic, partition, offset, fixedPartitions: false }
  // What Kafka has deleted may still be in a spool.
  const exists = async (): Promise<boolean> => {
    for await (const _ of readRecords(log, reading, Math.min(end, offset + 1))) return true
    return false
  }
  if (offset >= start && !(await exists()))
    throw new MillraceError('RECORD_MISSING', `Kafka has no committed record at ${place}`)

  const task = taskId(stage.id, partition)
  const holdsKey = reader.steps.some(({ kind }) => kind === 'hold')
  const positionIn = async (sql: Sql, lock?: string): Promise<Position> => {
    const position = (await readRow(sql, topology.id, task, lock)).positions[topic]!
    if (position.offset <= offset) return position
    const message = `${place} is already committed, as its task is at offset ${position.offset}. \`millrace trace\` shows what became of it`
    throw new MillraceError('RECORD_COMMITTED', message)
  }
  if (dryRun) return { task, before: offset - (await positionIn(database)).offset, holdsKey }
  return withTaskLock(database, topology.id, task, async (sql) => {
    const position = await positionIn(sql, 'for update')
    // A record that waits behind a held key runs after its offset has been passed.
    const pending = (position.skips ?? []).filter((each) => holdsKey || each >= position.offset)
    const skips = [...new Set([...pending, offset])]
    await setPositions(sql, topology.id, task, { [topic]: { ...position, skips } })
    await audit(sql, topology.id, 'skip', { topic, partition, offset })
    return { task, before: offset - position.offset, holdsKey }
  })
}
