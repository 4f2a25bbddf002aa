import { MillraceError } from '../error.ts'
import { stageReading } from '../plan/plan.ts'
import type { Scope } from '../postgres/ledger/holds.ts'
import { readPlan } from '../postgres/ledger/plans.ts'
import { requireCurrentSchema } from '../postgres/ledger/schema.ts'
import type { Database } from '../postgres/sql.ts'
import type { ChangeOptions } from './change-options.ts'
import { loadTopology } from './load-topology.ts'
import type { PostgresOptions } from './options.ts'
import { withDatabase } from './with-database.ts'

export type ScopeOptions = PostgresOptions & ChangeOptions & { topic?: string; partition?: number }

/** Runs `pause` or `resume` once it is sure that the application has what the flags name. */
export async function withScope(
  module: string,
  options: ScopeOptions,
  verb: string,
  work: (database: Database, application: string, scope: Scope) => Promise<void>,
): Promise<void> {
  const { id, sources, roots } = await loadTopology(module)
  const { topic = null, partition = null } = options
  const topics = [...sources.map((source) => source.topic), ...roots.map((root) => root.name)]
  if (topic === null && partition !== null) {
    throw new MillraceError('SETTING_INVALID', '--partition needs --topic')
  }
  if (topic !== null && !topics.includes(topic)) {
    throw new MillraceError('TOPIC_UNKNOWN', `${id} does not read ${topic}. It reads ${topics.join(', ')}`)
  }
  await withDatabase(options, `${verb} ${id}`, async (database) => {
    // Workers of an earlier release can be paused for their upgrade.
    await requireCurrentSchema(database, 1)
    const plan = await readPlan(database, id)
    const partitions = (plan && stageReading(plan, topic ?? '')?.partitions) ?? Infinity
    if (partition !== null && partition >= partitions) {
      throw new MillraceError('PARTITION_UNKNOWN', `${topic} has only the partitions 0 to ${partitions - 1}`)
    }
    await work(database, id, { topic, partition })
  })
}

export function describeScope(application: string, { topic, partition }: Scope): string {
  if (topic === null) return `application ${application}`
  return partition === null ? `topic ${topic}` : `partition ${topic}/${partition}`
}
