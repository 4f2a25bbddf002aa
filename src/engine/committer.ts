import { MillraceError, Unreachable } from '../error.ts'
import { type Batch, type DeadLetter, Fenced, type Ledger } from './ports/ledger.ts'
import type { Task } from './task.ts'

/** How often a commit that lost a deadlock is sent again before its tasks start over. */
const DEADLOCK_RETRIES = 3

export interface Sealed {
  task: Task
  batch: Batch
}

/** Hears of each batch that the ledger has confirmed, with all of its dead letters. */
export type Confirmed = (batch: Batch, deadLetters: DeadLetter[]) => void

/** Commits sealed batches, together where it can. Each task is then either confirmed or ended. */
export async function commitAll(ledger: Ledger, sealed: Sealed[], confirmed: Confirmed): Promise<void> {
  const commit = async (offered: Sealed[], deadlocks: number): Promise<void> => {
    const group = offered.filter(({ task }) => !task.hasEnded)
    if (group.length === 0) return
    let rejected: DeadLetter[]
    try {
      rejected = await ledger.commit(group.map(({ batch }) => batch))
    } catch (error) {
      return fail(group, error, deadlocks)
    }
    const byPartition = Map.groupBy(rejected, ({ topic, partition }) => `${topic}/${partition}`)
    for (const { task, batch } of group) {
      const own = byPartition.get(task.partitionName) ?? []
      task.confirm(batch, own.length > 0)
      confirmed(batch, batch.deadLetters.concat(own))
    }
  }

  const fail = async (group: Sealed[], error: unknown, deadlocks: number): Promise<void> => {
    if (error instanceof Fenced) {
      for (const { task } of group) if (error.tasks.includes(task.id)) task.end(error)
      return commit(group, deadlocks)
    }
    if (error instanceof MillraceError && error.code === 'DEADLOCK' && deadlocks < DEADLOCK_RETRIES) {
      return commit(group, deadlocks + 1)
    }
    if (error instanceof Unreachable || group.length === 1) {
      for (const { task } of group) task.end(error)
      return
    }
    for (const one of group) await commit([one], 0)
  }

  const suspects = sealed.filter(({ task }) => task.suspect)
  const sound = sealed.filter(({ task }) => !task.suspect)
  await commit(sound, 0)
  for (const one of suspects) await commit([one], 0)
}
