import { type TaskId, taskId } from '../plan/task-id.ts'
import type { Deployment } from './deployment.ts'
import type { TaskRow } from './ports/ledger.ts'

/** The tasks that have not yet committed all that their topics held when `deployment` was made. */
export function unfinishedTasks({ stages, extents }: Deployment, rows: TaskRow[]): TaskId[] {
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
