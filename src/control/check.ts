import { feedsOf } from '../dsl/feeds/feed.ts'
import type { Topology } from '../dsl/graph.ts'
import type { TableStep } from '../dsl/sinks.ts'
import { type Extent, measureTopic } from '../engine/deployment.ts'
import { inputChanges } from '../engine/input-changes.ts'
import { MillraceError, Unreachable } from '../error.ts'
import { emptyPlan, type Plan, stageReading } from '../plan/plan.ts'
import { splitStages } from '../plan/stages.ts'
import { parseTaskId } from '../plan/task-id.ts'
import { upgradePlan } from '../plan/upgrade.ts'
import { readTable } from '../postgres/catalog.ts'
import { findPlan } from '../postgres/ledger/plans.ts'
import { pendingChanges, schemaVersion } from '../postgres/ledger/schema.ts'
import { readRows } from '../postgres/ledger/task-rows.ts'
import { explain } from '../postgres/server-error.ts'
import { checkTable } from '../postgres/sink/table-check.ts'
import type { Sql } from '../postgres/sql.ts'
import type { Servers } from './servers.ts'

/** `pending` is for what a worker's start may yet put right, and so cannot be judged. */
export interface Finding {
  subject: string
  outcome: 'ok' | 'pending' | 'failed'
  message: string
  code?: string
}

const LACKING_GRANTS = `select tablename from pg_catalog.pg_tables,
    unnest(case when tablename in ('migrations', 'setups') then '{select}' else '{select,insert,update,delete}' end::text[]) as privilege
  where schemaname = 'millrace' and not has_table_privilege(format('millrace.%I', tablename), privilege) group by 1 order by 1`

/** What `t.setup` may be about to create. */
const SETUP_MAY_MEND = /^(TABLE|COLUMN|INDEX)_MISSING$/

/** Asks what a worker would at its start, changes nothing, and goes on after a failure. */
export async function checkDeploy(topology: Topology, { database, log }: Servers): Promise<Finding[]> {
  const { id, sources, setup, retired } = topology
  const stages = splitStages(topology)
  const findings: Finding[] = []
  async function check(subject: string, test: () => Promise<string>, mayPass?: RegExp): Promise<void> {
    try {
      findings.push({ subject, outcome: 'ok', message: await test() })
    } catch (thrown) {
      const error = explain(thrown, `check ${subject}`)
      if (!(error instanceof MillraceError) || error instanceof Unreachable) throw error
      const outcome = mayPass?.test(error.code) ? 'pending' : 'failed'
      findings.push({ subject, outcome, message: error.message, code: error.code })
    }
  }

  const fed = new Set(feedsOf(topology).map(({ next }) => next[0].topic))
  const extents = new Map<string, Extent>()
  const written = stages.flatMap(({ outputs }) => outputs)
  for (const topic of new Set([...sources, ...written].map((each) => each.topic))) {
    const measure = async (): Promise<string> => {
      extents.set(topic, await measureTopic(log, topic))
      return `partitions: ${extents.get(topic)!.topic.partitions}`
    }
    await check(`topic ${topic}`, measure, fed.has(topic) ? /^TOPIC_MISSING$/ : undefined)
  }

  let stored: Plan | undefined
  let hasSetup = false
  await check('schema millrace', async () => {
    const pending = await pendingChanges(database, id, setup)
    hasSetup = pending.some(({ title }) => title.startsWith('setup'))
    const exists = (await schemaVersion(database)) > 0
    await requireGrants(database, exists)
    stored = (await findPlan(database, id)) ?? emptyPlan()
    return pending.length === 0
      ? 'up to date'
      : `migrations and setup texts to run at the start: ${pending.length}`
  })

  const writers = stages
    .flatMap(({ sinks }) => sinks)
    .filter((step): step is TableStep => step.kind !== 'sink')
  for (const [name, steps] of Map.groupBy(writers, ({ table }) => table)) {
    const test = async (): Promise<string> => {
      checkTable(await readTable(database, name), steps)
      return 'grants, key columns and indexes fit'
    }
    await check(`table ${name}`, test, hasSetup ? SETUP_MAY_MEND : undefined)
  }

  const plan = stored
  if (plan === undefined || sources.some(({ topic }) => !extents.has(topic))) {
    return [
      ...findings,
      { subject: 'plan', outcome: 'pending', message: 'it needs the topics and the schema' },
    ]
  }
  await check('plan', async () => {
    upgradePlan(plan, { stages, retired, partitions: (topic) => extents.get(topic)!.topic.partitions })
    return plan.stages.length === 0
      ? 'the partitions fit, and this is the first deploy'
      : 'the partitions and the stored state fit'
  })
  for (const { topic } of sources) {
    const stage = stageReading(plan, topic)
    if (stage === undefined) continue
    await check(`offsets in ${topic}`, async () => {
      const rows = (await readRows(database, id)).filter(({ task }) => parseTaskId(task).stage === stage.id)
      const extent = await measureTopic(log, topic)
      // Without state, workers follow new partitions by themselves.
      const known = stage.stores.length > 0 ? stage : { ...stage, partitions: extent.topic.partitions }
      const { summary } = inputChanges(known, rows, extent, () => undefined)
      if (summary.length === 0) return 'Kafka has all that is unread'
      throw new MillraceError(
        'INPUT_CHANGED',
        `its tasks would halt. See \`millrace accept --topic ${topic} --dry-run\``,
      )
    })
  }
  return findings
}

async function requireGrants(sql: Sql, hasSchema: boolean): Promise<void> {
  if (hasSchema) {
    const tables = (await sql.query<{ tablename: string }>(LACKING_GRANTS)).rows.map(
      ({ tablename }) => tablename,
    )
    if (tables.length === 0) return
    const message = `this role lacks grants on ${tables.join(', ')}. Grant it select, insert, update and delete on all tables in schema millrace`
    throw new MillraceError('GRANT_MISSING', message)
  }
  const mayCreate = `select where has_database_privilege(current_database(), 'create')`
  if ((await sql.query(mayCreate)).rows.length > 0) return
  throw new MillraceError(
    'GRANT_MISSING',
    'this role may not create it. Run `millrace migrate` once, as one that may',
  )
}
