import type { StagePlan } from '../plan/plan.ts'
import { parseTaskId } from '../plan/task-id.ts'
import type { Extent } from './deployment.ts'
import type { Position, TaskRow } from './ports/ledger.ts'

/** How a topic differs from what a stage's tasks know of it, and where they would go on from. */
export interface InputChanges {
  extent: Extent
  moves: { row: TaskRow; position: Position }[]
  /** One sentence for each change, with what accepting it costs. Empty if nothing has changed. */
  summary: string[]
  /** One sentence for each task that is left as it is, since a spool has its next record. */
  spooled: string[]
}

/** The first offset from a position on that a spool within reach holds, if there is one. */
export type FirstSpooled = (partition: number, position: Position) => number | undefined

const ELSEWHERE = "a worker's spool under another --state-dir may still hold them: look with `millrace spool`"

/** No record that `firstSpooled` knows of is given up. */
export function inputChanges(
  stage: StagePlan,
  rows: TaskRow[],
  extent: Extent,
  firstSpooled: FirstSpooled,
): InputChanges {
  const { topic, bounds } = extent
  const changes: InputChanges = { extent, moves: [], summary: [], spooled: [] }
  for (const row of rows) {
    const { partition } = parseTaskId(row.task)
    if (partition >= topic.partitions || !(topic.name in row.positions)) continue
    const { cluster, id, offset } = row.positions[topic.name]!
    const { start, end } = bounds[partition]!
    const isNew = cluster !== topic.cluster || id !== topic.id
    const spooled = firstSpooled(partition, { cluster, id, offset }) ?? Infinity
    const move = (to: number, what: string, within: Omit<Position, 'offset'> = topic): void => {
      changes.moves.push({ row, position: { cluster: within.cluster, id: within.id, offset: to } })
      changes.summary.push(`${topic.name}/${partition}: ${what}; reading goes on at offset ${to}`)
    }
    const lost = (next: number): string =>
      `offsets ${offset} to ${next - 1} were deleted unread, and are given up (${ELSEWHERE})`
    if (spooled === offset) {
      const advice = `a spool holds the records from offset ${offset} on, so none is given up. Run its worker`
      if (isNew || offset < start) changes.spooled.push(`${topic.name}/${partition}: ${advice}`)
    } else if (spooled < (isNew ? Infinity : start)) {
      move(spooled, lost(spooled), { cluster, id })
    } else if (isNew) {
      move(
        start,
        `the topic is a new one, and the old one's records from offset ${offset} on are never read (${ELSEWHERE})`,
      )
    } else if (offset < start) {
      move(start, lost(start))
    } else if (offset > end) {
      move(
        end,
        `offsets ${end} to ${offset - 1} were processed and then lost by Kafka, and keep their effects`,
      )
    }
  }
  const isMerged = stage.topics.length > 1 && stage.stores.length === 0
  if (topic.partitions !== stage.partitions && !isMerged) {
    const cost =
      stage.stores.length > 0 ? '; a key that has moved to another partition starts from empty state' : ''
    changes.summary.push(
      `${topic.name} has ${topic.partitions} partitions in place of ${stage.partitions}${cost}`,
    )
  }
  return changes
}
