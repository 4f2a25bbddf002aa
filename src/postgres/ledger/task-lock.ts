import type { TaskId } from '../../plan/task-id.ts'
import { hasState } from '../server-error.ts'
import type { Database, Transaction } from '../sql.ts'
import { OF_TASK, taskKey } from './task-rows.ts'
import { transactionSettings } from './transaction-settings.ts'

const LOCK_NOT_AVAILABLE = '55P03'
/** Longer than a healthy commit holds a task's row, and short enough for a quick takeover from a frozen one. */
const PATIENCE = '3s'

// While a row is locked or updated, its `xmax` is the transaction that holds it.
const END_HOLDER = `select pg_terminate_backend(pid) from pg_stat_activity
  where backend_xid = (select xmax from millrace.tasks where ${OF_TASK})
    and xact_start < now() - interval '${PATIENCE}'`

/**
 * Runs a transaction that locks a task's row. If the row stays held, as by a worker that froze in mid-commit,
 * it ends the holder's backend. That is safe: the holder's commit either has happened or is rolled back.
 */
export async function withTaskLock<T>(
  database: Database,
  application: string,
  task: TaskId,
  work: (transaction: Transaction) => Promise<T>,
): Promise<T> {
  const attempt = (): Promise<T> =>
    database.transaction(async (transaction) => {
      await transaction.query(transactionSettings(PATIENCE))
      return work(transaction)
    })
  try {
    return await attempt()
  } catch (error) {
    if (!hasState(error, LOCK_NOT_AVAILABLE)) throw error
    await database.query(END_HOLDER, taskKey(application, task))
    return attempt()
  }
}
