import { rm } from 'node:fs/promises'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { query } from '../../test/support/query.ts'
import { now } from '../clock.ts'
import { withLiveInput } from '../live-input.ts'
import { startMillrace } from '../millrace-side.ts'
import type { Options } from '../options.ts'
import type { OrderWriter } from '../order-writer.ts'
import { fixed, megabytes, printTable, progress, short } from '../report.ts'
import { sum } from '../statistics.ts'
import type { Trial } from '../trial.ts'

/** Each round of updates grows a log by about this share of its snapshot. */
const ROUND_SHARE = 0.02
const MOST_ROUNDS = 400
const COMPACTION_WAIT_MS = 20_000

interface TaskSize {
  partition: number
  log: number
  snapshot: number
}

/** Compaction starts when a task's log passes its snapshot, so these are the two ends of its cycle. */
const POINTS: Record<string, (task: TaskSize) => boolean> = {
  'fresh snapshot': ({ log, snapshot }) => log <= 0.05 * snapshot,
  'just before compaction': ({ log, snapshot }) => log >= 0.95 * snapshot && log <= snapshot,
}

/** With the state folder deleted: the time from the process's start until every partition commits again. */
export async function restore(options: Options): Promise<void> {
  for (const keys of options.keys ?? [5_000_000]) {
    const rows = await withLiveInput(options, { keys }, async (trial, writer) => {
      progress(`Building state of ${short(keys)} keys`)
      let worker = startMillrace(trial)
      await trial.reach(await writer.eachKey())

      const rows: Record<string, string>[] = []
      for (const [point, isThere] of Object.entries(POINTS)) {
        progress(`Updating keys until every task is at: ${point}`)
        const tasks = await updateUntil(trial, writer, keys, isThere)
        await worker.stop()
        await rm(join(trial.dir, 'state'), { recursive: true })
        const ends = await writer.mark()
        const startedAt = now()
        worker = startMillrace(trial)
        await trial.reach(ends)
        rows.push({
          '': point,
          'restore, s': fixed((trial.observer.steps.at(-1)!.at - startedAt) / 1000, 1),
          'snapshot MB': megabytes(sum(tasks.map((task) => task.snapshot))),
          'log MB': megabytes(sum(tasks.map((task) => task.log))),
        })
      }
      // Updates to restored keys, so that the recount tells whether the restore was right.
      await writer.uniform(keys / 10)
      return rows
    })
    printTable(`Restore: ${short(keys)} keys, start-up included. Results equal the recount.`, rows)
  }
}

/** Feeds only the partitions whose tasks are not there yet, so that all of them end at the same point. */
async function updateUntil(
  trial: Trial,
  writer: OrderWriter,
  keys: number,
  isThere: (task: TaskSize) => boolean,
): Promise<TaskSize[]> {
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const tasks = await sizesAfterCompaction(trial)
    const behind = tasks.filter((task) => !isThere(task)).map((task) => task.partition)
    if (behind.length === 0) return tasks
    await trial.reach(await writer.uniform(keys * ROUND_SHARE, behind))
  }
  throw new Error(
    `Compaction never got there. Use more keys: ${JSON.stringify(await sizesAfterCompaction(trial))}`,
  )
}

async function sizesAfterCompaction(trial: Trial): Promise<TaskSize[]> {
  const sql =
    'select partition, log_bytes::float8 as log, snapshot_bytes::float8 as snapshot from millrace.tasks'
  const deadline = now() + COMPACTION_WAIT_MS
  for (;;) {
    const tasks = await query<TaskSize>(trial.url, sql)
    if (tasks.every(({ log, snapshot }) => log <= snapshot) || now() > deadline) return tasks
    await sleep(200)
  }
}
