import type { Condition } from '../pressure/condition.ts'

/** A worker that is this busy has just enough room for a burst. */
const TARGET_BUSY = 0.7

/**
 * How many workers one worker's tasks could use. Where another would not help, or trouble hides the load,
 * it is 1, so that an autoscaler neither adds nor removes any.
 */
export function demandOf({ state, bottleneck }: Condition, busy: number, tasks: number): number {
  const isRunning = state === 'healthy' || state === 'slowed'
  if (isRunning && bottleneck === 'processing') return Math.min(tasks, 2)
  if (state !== 'healthy' || bottleneck === 'sink') return Math.min(tasks, 1)
  return Math.min(tasks, Math.round((100 * busy) / TARGET_BUSY) / 100)
}
