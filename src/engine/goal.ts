import { Halt } from '../error.ts'
import { type TaskId, taskId } from '../plan/task-id.ts'
import type { Deployment } from './deployment.ts'
import type { TaskRow } from './ports/ledger.ts'
import type { Roster } from './roster.ts'

/**
 * How a run until caught up ends, or nothing while it goes on. It is over once every task of the application
 * is finished. A halt ends it too, once this worker's other tasks are finished.
 */
export function outcomeOfCatchingUp(
  deployment: Deployment,
  rows: TaskRow[],
  roster: Roster,
): { halt: Halt | undefined } | undefined {
  if (!roster.hasJoined) return undefined
  const unfinished = new Set(unfinishedTasks(deployment, rows))
  let halt: Halt | undefined
  for (const [task, tenure] of roster.tenures) {
    if (!tenure.isAssigned) continue
    if (tenure.trouble instanceof Halt) halt ??= tenure.trouble
    else if (!(tenure.isRunning || tenure.isPaused) || unfinished.has(task)) return undefined
  }
  return halt !== undefined || unfinished.size === 0 ? { halt } : undefined
}

/** The tasks that have not yet committed all that their topics held when `deployment` was made. */
function unfinishedTasks({ stages, extents }: Deployment, rows: TaskRow[]): TaskId[] {
  const byTask = new Map(rows.map((row) => [row.task, row]))
  return stages.flatMap(({ plan, source }) => {
    const { topic, bounds } = extents.get(source.topic)!
    const tasks = Array.from({ length: plan.partitions }, (_, partition) => taskId(plan.id, partition))
    // Partitions that the plan lacks are never read, and they halt every task of the stage.
    if (topic.partitions > plan.partitions) return tasks
    return tasks.filter((task, partition) => {
      const position = byTask.get(task)?.positions[topic.name]
      return position?.id !== topic.id || position.offset < (bounds[partition]?.end ?? 0)
    })
  })
}
