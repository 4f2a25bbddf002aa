import type { Topology } from '../../dsl/graph.ts'
import { measureTopic } from '../../engine/deployment.ts'
import type { Position, TaskRow } from '../../engine/ports/ledger.ts'
import { type Plan, stageReading } from '../../plan/plan.ts'
import { splitStages } from '../../plan/stages.ts'
import { parseTaskId, type TaskId, taskId } from '../../plan/task-id.ts'
import { audit } from '../../postgres/ledger/audit.ts'
import { clearTask, lockTasks, setPositions } from '../../postgres/ledger/move-tasks.ts'
import { readUnpublished } from '../../postgres/ledger/outbox.ts'
import { findPlan, readPlan } from '../../postgres/ledger/plans.ts'
import { clearDedupLogs, dropLetters, type LetterRange, settleFloods } from '../../postgres/ledger/rewind.ts'
import { requireCurrentSchema } from '../../postgres/ledger/schema.ts'
import { readRows } from '../../postgres/ledger/task-rows.ts'
import type { Sql } from '../../postgres/sql.ts'
import type { Servers } from '../servers.ts'
import { sourceOf } from '../source-of.ts'
import { deployFirst, requireDeployed } from './deployed.ts'
import { type Consent, effectsOfRereading, refuse, stagesFrom } from './effects.ts'
import { type Aim, aimsIn, type Target } from './targets.ts'

export interface ResetRequest extends Consent {
  target: Target
  topic?: string | undefined
  partition?: number | undefined
  dryRun: boolean
}

export interface Move {
  topic: string
  partition: number
  /** `null` if the application has not run yet. */
  from: number | null
  to: number
}

export interface Reset {
  moves: Move[]
  /** One sentence for each consequence. */
  effects: string[]
}

interface Shift extends Move {
  row: TaskRow
  from: number
  position: Position
}

interface Job {
  topology: Topology
  servers: Servers
  request: ResetRequest
  plan: Plan
  /** Whether it has only just been deployed, so that nothing can have been processed. */
  isNew: boolean
}

/** Moves an application's offsets in one transaction, which fences the owners of the tasks that it changes. */
export async function reset(topology: Topology, servers: Servers, request: ResetRequest): Promise<Reset> {
  const { database } = servers
  const aims = await findAims(topology, servers, request)
  const stored = await findPlan(database, topology.id)
  const isNew = !stored?.stages.length
  if (isNew && request.dryRun) {
    const moves = aims.map(({ extent, partition, offset }) => ({
      topic: extent.topic.name,
      partition,
      from: null,
      to: offset,
    }))
    return { moves, effects: [FIRST_START] }
  }
  if (isNew) await deployFirst(topology, servers)
  await requireCurrentSchema(database)
  const plan = (await readPlan(database, topology.id))!
  await requireDeployed(topology, plan, servers)
  const job = { topology, servers, request, plan, isNew }
  if (request.dryRun) return carryOut(database, job, aims, await readRows(database, topology.id))
  return database.transaction(async (sql) => carryOut(sql, job, aims, await lockTasks(sql, topology.id)))
}

const FIRST_START =
  'the application has not run yet: it starts there with empty state, and never reads what lies before'

async function findAims(topology: Topology, servers: Servers, request: ResetRequest): Promise<Aim[]> {
  const { topic, partition, target, clearState, clearDedup } = request
  if (topic === undefined && partition !== undefined) refuse('--partition needs --topic')
  if (topic !== undefined && (clearState || clearDedup))
    refuse('state and dedup logs are cleared for the whole application, so leave out --topic')
  const aims: Aim[] = []
  for (const source of topic === undefined ? topology.sources : [sourceOf(topology, topic)]) {
    // A table that was cleared and read from the middle would lack rows for good.
    const isRebuilt = clearState && source.isTable
    aims.push(...(await aimsIn(servers, source.topic, isRebuilt ? 'start' : target, partition)))
  }
  if (typeof target === 'object' && 'offset' in target && aims.length > 1 && partition === undefined)
    refuse('an offset has a meaning in one partition only: add --topic and --partition')
  return aims
}

async function carryOut(sql: Sql, job: Job, aims: Aim[], rows: TaskRow[]): Promise<Reset> {
  const { topology, request, plan } = job
  const { id } = topology
  const { clearState = false, clearDedup, dryRun } = request
  const byTask = new Map(rows.map((row) => [row.task, row]))
  const shifts = aims.map((aim) => shiftOf(aim, plan, byTask)).filter(({ from, to }) => from !== to)
  const back = shifts.filter(({ from, to }) => to < from)
  const effects = effectsOf(job, shifts, back)
  const cleared = clearState ? rows.filter(({ task }) => !isFeed(plan, task)) : []
  const drained = clearState ? await endsOfRepartitions(sql, job, cleared) : []

  const ranges: LetterRange[] = [
    ...back.map(({ topic, partition, position, to }) => ({
      topic,
      partition,
      topicId: position.id,
      from: to,
    })),
    ...drained.map(({ topic, partition, position }) => ({ topic, partition, topicId: position.id, from: 0 })),
  ]
  const letters = await dropLetters(sql, id, ranges, { withTimers: clearState, dryRun })
  if (letters > 0)
    effects.push(`dead letters that are deleted, as they would otherwise take effect twice: ${letters}`)
  const moves = shifts.map(({ topic, partition, from, to }) => ({
    topic,
    partition,
    from: job.isNew ? null : from,
    to,
  }))
  if (dryRun || (shifts.length === 0 && !clearState && !clearDedup && !job.isNew)) return { moves, effects }

  for (const [row, own] of Map.groupBy([...shifts, ...drained], (shift) => shift.row)) {
    const positions = Object.fromEntries(own.map(({ topic, position }) => [topic, position]))
    await setPositions(sql, id, row.task, positions)
    const progress = { before: sumOf(row.positions), after: sumOf({ ...row.positions, ...positions }) }
    const { partition } = parseTaskId(row.task)
    for (const topic in row.positions) await settleFloods(sql, id, { topic, partition }, progress)
  }
  for (const { task } of cleared) await clearTask(sql, id, task)
  if (clearDedup) await clearDedupLogs(sql, id)
  await audit(sql, id, 'reset', { target: request.target, moves, effects })
  return { moves, effects }
}

function shiftOf({ extent, partition, offset, isEnd }: Aim, plan: Plan, rows: Map<TaskId, TaskRow>): Shift {
  const { name: topic, cluster, id } = extent.topic
  const row = rows.get(taskId(stageReading(plan, topic)!.id, partition))
  const known = row?.positions[topic]
  if (row === undefined || known?.cluster !== cluster || known.id !== id)
    refuse(`${topic} was created anew or has grown. Run \`millrace accept --topic ${topic}\` first`)
  const to = isEnd ? Math.max(offset, known.offset) : offset
  // A skip that has been carried out goes with its dead letter.
  const skips = known.skips?.filter((each) => each < to || each >= known.offset)
  const position = { cluster, id, offset: to, ...(skips && { skips }) }
  return { row, topic, partition, from: known.offset, to, position }
}

function effectsOf({ topology, request, isNew }: Job, shifts: Shift[], back: Shift[]): string[] {
  if (isNew) return [FIRST_START]
  const stages = splitStages(topology)
  const reread = stagesFrom(stages, new Set(back.map(({ topic }) => topic)))
  const effects = effectsOfRereading(stages, reread, request)
  const passed = shifts.reduce((sum, { from, to }) => sum + Math.max(0, to - from), 0)
  if (passed > 0)
    effects.push(
      `offsets that are passed over: ${passed}. Their records, in spools too, take no effect and make no dead letters`,
    )
  if (request.clearDedup) effects.push('the dedup logs are emptied')
  if (request.clearState) {
    effects.push(
      'all state is deleted, with its timers, open windows, pending calls, held records and event time, and so is what waits in repartition topics',
      'no row of a sink table is deleted, and feeds keep their place',
    )
  } else if (shifts.length > 0) {
    effects.push('state, timers, event time and output that waits to be published stay as they are')
  }
  return effects
}

/** While no task can commit and no output waits, nothing from before the reset can reach a topic after these ends. */
async function endsOfRepartitions(
  sql: Sql,
  { topology, servers, plan }: Job,
  rows: TaskRow[],
): Promise<Shift[]> {
  if ((await readUnpublished(sql, topology.id)).some(({ task }) => !isFeed(plan, task)))
    refuse('output still waits to be published. Run `millrace pause`, let a worker publish it, and try again')
  const shifts: Shift[] = []
  for (const { topic } of plan.stages.flatMap(({ repartitions }) => repartitions ?? [])) {
    const extent = await measureTopic(servers.log, topic, true)
    const { cluster, id } = extent.topic
    for (const row of rows.filter(({ positions }) => topic in positions)) {
      const { partition } = parseTaskId(row.task)
      const to = extent.bounds[partition]!.end
      shifts.push({
        row,
        topic,
        partition,
        from: row.positions[topic]!.offset,
        to,
        position: { cluster, id, offset: to },
      })
    }
  }
  return shifts
}

/** A feed's state is its place in what it reads. Without that, it would fill its topic a second time. */
function isFeed(plan: Plan, task: TaskId): boolean {
  return plan.stages.some(({ id, root }) => id === parseTaskId(task).stage && root !== undefined)
}

function sumOf(positions: TaskRow['positions']): number {
  return Object.values(positions).reduce((sum, { offset }) => sum + offset, 0)
}
