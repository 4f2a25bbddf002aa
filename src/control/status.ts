import { groupView } from '../admin/group-view.ts'
import type { Topology } from '../dsl/graph.ts'
import { type Extent, measureTopic } from '../engine/deployment.ts'
import type { Hold, TaskRow } from '../engine/ports/ledger.ts'
import type { Log } from '../engine/ports/log.ts'
import { MillraceError } from '../error.ts'
import { describeTopology } from '../plan/describe.ts'
import { plansOf } from '../plan/plan.ts'
import { type Stage, splitStages } from '../plan/stages.ts'
import { parseTaskId, type TaskId } from '../plan/task-id.ts'
import { type Accounts, readAccounts } from '../postgres/ledger/accounts.ts'
import { readHolds } from '../postgres/ledger/holds.ts'
import { countLetters } from '../postgres/ledger/letter-actions.ts'
import { readPlan } from '../postgres/ledger/plans.ts'
import { readReports } from '../postgres/ledger/reports.ts'
import { requireCurrentSchema } from '../postgres/ledger/schema.ts'
import { readRows } from '../postgres/ledger/task-rows.ts'
import { readTuning } from '../postgres/ledger/tunings.ts'
import type { Sql } from '../postgres/sql.ts'
import type { State } from '../pressure/condition.ts'
import type { Tuning } from '../pressure/tuning.ts'
import { nameOf, type StoredReport, type TaskReport } from '../report/report.ts'

export interface TaskStatus {
  task: TaskId
  /** `<first topic>/<partition>`. */
  name: string
  owner: string | null
  status: TaskReport['status'] | 'unowned'
  /** The next offset to commit, by topic. */
  offsets: Record<string, number>
  /** `null` where neither Kafka nor an owner has said. */
  lag: number | null
  oldestAgeMs: number | null
  trouble: TaskReport['trouble'] | null
}

export interface Status {
  application: string
  /** `down` with no worker. */
  state: State | 'down'
  sentence: string
  /** Whether another worker would raise throughput now. */
  needsWorkers: boolean
  lag: number | null
  retentionLeftMs: number | null
  deadLetters: number
  workers: StoredReport[]
  tasks: TaskStatus[]
  pauses: Pick<Hold, 'topic' | 'partition'>[]
  tuning: Tuning
  accounts: Accounts
  /** Why Kafka could not be asked for lag. */
  kafkaTrouble: string | null
}

/** From Postgres alone, but for the lag of tasks that have no owner, which needs `log`. */
export async function readStatus(topology: Topology, sql: Sql, log: Log | undefined): Promise<Status> {
  const { id } = topology
  await requireCurrentSchema(sql)
  const plan = await readPlan(sql, id)
  const workers = await readReports(sql, id)
  const rows = await readRows(sql, id)
  const stages = splitStages(topology)
  const extents = new Map<string, Extent>()
  let kafkaTrouble: string | null = null
  try {
    const read = new Set(rows.flatMap(({ positions }) => Object.keys(positions)))
    for (const { topic } of stages.flatMap(({ inputs }) => inputs))
      if (log && read.has(topic)) extents.set(topic, await measureTopic(log, topic))
  } catch (error) {
    if (!(error instanceof MillraceError)) throw error
    kafkaTrouble = error.message
  }
  const tasks = stages.flatMap((stage) => {
    const planned = plan && plansOf(plan, stage)[0]
    const own = rows.filter(({ task }) => parseTaskId(task).stage === planned?.id)
    return own.map((row) => taskStatus(stage, row, workers, extents))
  })
  const lags = tasks.map(({ lag }) => lag)
  const lag = lags.includes(null) ? null : lags.reduce<number>((sum, each) => sum + each!, 0)
  const view = groupView(describeTopology(topology), workers, [], Date.now())
  const isBusy = view.bottleneck === 'processing' && (view.state === 'healthy' || view.state === 'slowed')
  const needsWorkers = isBusy && workers.some((worker) => worker.tasks.filter(isBehind).length > 1)
  const unowned = tasks.filter(({ owner }) => owner === null).length
  const sentences = workers.length === 0 ? [downSentence(plan !== undefined, lag)] : [view.sentence]
  if (workers.length > 0 && unowned > 0)
    sentences.push(`Tasks with no worker: ${unowned} of ${tasks.length}.`)
  if (isBusy && needsWorkers) sentences.push('More workers would help.')
  else if (isBusy) sentences.push('More workers would not help, as no worker has two tasks that are behind.')
  else if (view.bottleneck !== null && !view.sentence.includes('more workers'))
    sentences.push('More workers would not help.')
  const holds = await readHolds(sql, id)
  return {
    application: id,
    state: workers.length === 0 ? 'down' : (view.state as State),
    sentence: sentences.join(' '),
    needsWorkers,
    lag,
    retentionLeftMs: view.retentionLeftMs,
    deadLetters: await countLetters(sql, id, {}),
    workers,
    tasks,
    pauses: holds
      .filter(({ kind }) => kind === 'pause')
      .map(({ topic, partition }) => ({ topic, partition })),
    tuning: await readTuning(sql, id),
    accounts: await readAccounts(sql, id),
    kafkaTrouble,
  }
}

function isBehind({ inputs }: TaskReport): boolean {
  return inputs.some(({ lag }) => lag > 0)
}

function downSentence(hasRun: boolean, lag: number | null): string {
  if (!hasRun) return 'It has never run on this database.'
  return lag === null
    ? 'No worker is running.'
    : `No worker is running, and the lag is ${lag.toLocaleString('en')}.`
}

function taskStatus(
  stage: Stage,
  row: TaskRow,
  workers: StoredReport[],
  extents: Map<string, Extent>,
): TaskStatus {
  const { task, positions } = row
  const { partition } = parseTaskId(task)
  // While a task changes hands, two workers report it.
  const [held] = workers
    .flatMap((worker) =>
      worker.tasks.filter((each) => each.task === task).map((report) => ({ worker, report })),
    )
    .sort((a, b) => Number(b.report.isClaimed) - Number(a.report.isClaimed))
  const topics = stage.inputs.map(({ topic }) => topic).filter((topic) => topic in positions)
  const lags = topics.map((topic) => {
    const end = extents.get(topic)?.bounds[partition]?.end
    if (end !== undefined) return Math.max(0, end - positions[topic]!.offset)
    return held?.report.inputs.find((input) => input.topic === topic)?.lag ?? Number.NaN
  })
  const lag = lags.reduce((sum, each) => sum + each, 0)
  const ages = held?.report.inputs.flatMap(({ oldestAgeMs }) => oldestAgeMs ?? []) ?? []
  return {
    task,
    name: `${stage.name}/${partition}`,
    owner: held ? nameOf(held.worker) : null,
    status: held?.report.status ?? 'unowned',
    offsets: Object.fromEntries(topics.map((topic) => [topic, positions[topic]!.offset])),
    lag: Number.isNaN(lag) ? null : lag,
    oldestAgeMs: ages.length === 0 ? null : Math.max(...ages),
    trouble: held?.report.trouble ?? null,
  }
}
