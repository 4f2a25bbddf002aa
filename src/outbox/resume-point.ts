import { Halt } from '../error.ts'
import type { TaskId } from '../plan/task-id.ts'
import { type CommitId, sequenceOf } from '../state/commit-id.ts'
import type { Survey } from './ports.ts'

/**
 * The last commit that Kafka is known to hold, after which publishing goes on, or the halt if that cannot be
 * known. `tried` is the sequence number of the last commit that any publisher may have sent.
 */
export function resumePoint(
  task: TaskId,
  marker: CommitId | undefined,
  survey: Survey,
  tried: number,
): CommitId | Halt {
  const { standing, removed, waiting } = survey
  if (marker === removed || waiting.some(({ commit }) => commit === marker)) return marker!
  if (standing === 'waived') return removed
  if (marker !== undefined) return diverged(task, marker)
  const inDoubt = standing === 'new' ? 0 : waiting.filter(({ commit }) => sequenceOf(commit) <= tried).length
  return inDoubt > 0 || standing === 'disputed' ? markerLost(task) : removed
}

function diverged(task: TaskId, marker: CommitId): Halt {
  return new Halt(
    'OUTPUT_DIVERGED',
    `Kafka holds the output of task ${task} up to commit ${marker}, and Postgres does not agree. One of them has ` +
      'lost confirmed commits, as in a failover or a restore from a backup. Bring them back, or run ' +
      '`millrace accept --output` to go on: output that Postgres lost is then written a second time.',
  )
}

function markerLost(task: TaskId): Halt {
  return new Halt(
    'OUTPUT_MARKER_LOST',
    `Kafka no longer says how much output of task ${task} it holds: the marker has expired or was deleted. ` +
      'Run `millrace accept --output` to publish all that waits, the first of which may then be there twice.',
  )
}
