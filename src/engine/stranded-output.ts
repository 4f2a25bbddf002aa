import { MillraceError } from '../error.ts'
import { type Plan, plansOf } from '../plan/plan.ts'
import type { Stage } from '../plan/stages.ts'
import { parseTaskId } from '../plan/task-id.ts'
import { Alarm } from './alarm.ts'
import type { Edges } from './edges.ts'

/** A worker of the older code that still runs publishes a commit well within this. */
const PUBLISH_MS = 3000

/** Refuses code that has dropped a stage whose outbox no worker is publishing, since none ever would. */
export async function checkOutboxes(
  plan: Plan,
  stages: Stage[],
  { ledger, clock }: Pick<Edges, 'ledger' | 'clock'>,
): Promise<void> {
  const kept = stages.flatMap((stage) => plansOf(plan, stage))
  const dropped = new Map(
    plan.stages.filter((stage) => stage.hasOutput && !kept.includes(stage)).map((stage) => [stage.id, stage]),
  )
  if (dropped.size === 0) return
  const waiting = (await ledger.unpublished()).filter(({ task }) => dropped.has(parseTaskId(task).stage))
  if (waiting.length === 0) return
  await new Alarm(clock).sleep(PUBLISH_MS)
  const stuck = (await ledger.unpublished()).find(({ task, seq }) =>
    waiting.some((old) => old.task === task && old.seq === seq),
  )
  if (stuck === undefined) return
  const { root, topics } = dropped.get(parseTaskId(stuck.task).stage)!
  const message = `this topology no longer reads ${root ?? topics.join(', ')}, whose output is not all published yet. Run the earlier code until it has caught up`
  throw new MillraceError('PLAN_CONFLICT', message)
}
