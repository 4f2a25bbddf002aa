import type { StagePlan } from '../plan/plan.ts'
import { parseTaskId } from '../plan/task-id.ts'
import type { Extent } from './deployment.ts'
import type { TaskRow } from './ports/ledger.ts'

/** How a topic differs from what a stage's tasks know of it, and where they would go on from. */
export interface InputChanges {
  extent: Extent
  moves: { row: TaskRow; offset: number }[]
  /** One sentence for each change, with what accepting it costs. Empty if nothing has changed. */
  summary: string[]
}

export function inputChanges(stage: StagePlan, rows: TaskRow[], extent: Extent): InputChanges {
  const { topic, bounds } = extent
  const changes: InputChanges = { extent, moves: [], summary: [] }
  for (const row of rows) {
    const { partition } = parseTaskId(row.task)
    if (partition >= topic.partitions) continue
    const { cluster, id, offset } = row.positions[topic.name]!
    const { start, end } = bounds[partition]!
    const move = (to: number, what: string): void => {
      changes.moves.push({ row, offset: to })
      changes.summary.push(`${topic.name}/${partition}: ${what}; reading goes on at offset ${to}`)
    }
    if (cluster !== topic.cluster || id !== topic.id) {
      move(start, `the topic is a new one, and what the old one held from offset ${offset} on is never read`)
    } else if (offset < start) {
      move(start, `offsets ${offset} to ${start - 1} were deleted unread, and are given up`)
    } else if (offset > end) {
      move(
        end,
        `offsets ${end} to ${offset - 1} were processed and then lost by Kafka, and keep their effects`,
      )
    }
  }
  if (topic.partitions !== stage.partitions) {
    const cost =
      stage.stores.length > 0 ? '; a key that has moved to another partition starts from empty state' : ''
    changes.summary.push(
      `${topic.name} has ${topic.partitions} partitions in place of ${stage.partitions}${cost}`,
    )
  }
  return changes
}
