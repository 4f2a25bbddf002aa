import { Halt, MillraceError, messageOf } from '../../error.ts'
import type { CallFigures } from '../../operators/async/figures.ts'
import { parseTaskId, type TaskId } from '../../plan/task-id.ts'
import type { Condition } from '../../pressure/condition.ts'
import type { QueueFigures } from '../../pressure/input-queue.ts'
import type { SinkFigures, Throttle } from '../../pressure/throttle.ts'
import type { FeedCounts, Position } from '../ports/ledger.ts'
import type { Head } from '../read/head.ts'
import type { Roster } from '../roster.ts'
import type { Tenure } from '../tenure.ts'
import type { Meter } from './meter.ts'

export type TaskStatus = 'restoring' | 'running' | 'waiting' | 'paused' | 'halted'

/** One partition that a task reads. */
export interface InputFigures {
  topic: string
  /** Whether the topic is the user's, and no repartition. */
  isSource: boolean
  committed: Position
  /** There is none while the task does not run. */
  reading: ReadingFigures | undefined
}

export interface ReadingFigures extends QueueFigures {
  /** The end of the partition at the last fetch, which is current only if `isLevel`. */
  end: number
  /** The timestamp of its oldest record that is taken and not committed. */
  oldestAt: number | undefined
}

export interface TaskFigures {
  task: TaskId
  stage: string
  partition: number
  partitions: number
  status: TaskStatus
  isClaimed: boolean
  /** The share of its restore that is done. */
  restored: number
  trouble: { code: string; message: string } | undefined
  /** Records that are processed and not committed. */
  inFlight: number
  /** What its snapshot and changelog take in the ledger. */
  changelogBytes: number
  inputs: InputFigures[]
  /** For the task of a feed. */
  feed: FeedCounts | undefined
}

/** How a worker stands at one moment. */
export interface Figures {
  condition: Condition
  isDeployed: boolean
  /** Whether it is in the group, is not stopping, and has restored every task that it was given. */
  isReady: boolean
  tasks: TaskFigures[]
  queues: { bytes: number; limit: number; refusals: number }
  sink: SinkFigures
  calls: CallFigures[]
}

interface Parts {
  condition: Condition
  calls: CallFigures[]
  isEnding: boolean
  roster: Roster
  throttle: Throttle
  meter: Meter | undefined
  now: number
}

export function gatherFigures({ condition, calls, isEnding, roster, throttle, meter, now }: Parts): Figures {
  const tasks = Array.from(roster.tenures, ([id, tenure]) => taskFigures(id, tenure))
  for (const { task } of roster.tenures.values()) {
    if (task === undefined || meter === undefined) continue
    const { hits, misses } = task.takeCacheCounts()
    meter.count('cacheHits', task.stage.name, hits)
    meter.count('cacheMisses', task.stage.name, misses)
  }
  const { isDeployed, hasJoined, budget } = roster
  return {
    condition,
    isDeployed,
    isReady: isDeployed && hasJoined && !isEnding && tasks.every(({ status }) => status !== 'restoring'),
    tasks,
    queues: { bytes: budget.used, limit: budget.limit, refusals: budget.refusals },
    calls,
    sink: throttle.figures(now),
  }
}

function taskFigures(id: TaskId, tenure: Tenure): TaskFigures {
  const { stage, lastRow, task, trouble, isClaimed, restored } = tenure
  const inputs = stage.inputs.flatMap(({ topic, source }) => {
    const committed = lastRow?.positions[topic]
    const head = task?.heads.find(({ of }) => of.topic === topic)
    return committed ? [{ topic, isSource: !!source, committed, reading: head && readingOf(head) }] : []
  })
  const code = trouble instanceof MillraceError ? trouble.code : 'UNEXPECTED'
  return {
    task: id,
    stage: stage.name,
    partition: parseTaskId(id).partition,
    partitions: stage.plan.partitions,
    status: statusOf(tenure),
    isClaimed,
    restored,
    trouble: trouble === undefined ? undefined : { code, message: messageOf(trouble) },
    inFlight: task?.inFlight ?? 0,
    changelogBytes: (lastRow?.logBytes ?? 0) + (lastRow?.snapshot?.bytes ?? 0),
    inputs,
    feed: lastRow?.schedule?.feed,
  }
}

function readingOf({ input }: Head): ReadingFigures {
  return { end: input.offset + input.lag, oldestAt: input.uncommitted.oldestAt, ...input.queue.figures }
}

function statusOf({ trouble, isPaused, isRunning, isClaimed, restored }: Tenure): TaskStatus {
  if (trouble instanceof Halt) return 'halted'
  if (isPaused) return 'paused'
  if (isRunning) return 'running'
  if (trouble !== undefined) return 'waiting'
  return isClaimed && restored === 1 ? 'running' : 'restoring'
}
