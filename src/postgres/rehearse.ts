import type { Database, Transaction } from './sql.ts'

/** Runs `work` in a transaction, which for a dry run is rolled back. Either way it gives the result. */
export async function rehearsable<T>(
  database: Database,
  dryRun: boolean,
  work: (transaction: Transaction) => Promise<T>,
): Promise<T> {
  if (!dryRun) return database.transaction(work)
  const undo = new Error('a dry run')
  let result: T | undefined
  try {
    await database.transaction(async (transaction) => {
      result = await work(transaction)
      throw undo
    })
  } catch (error) {
    if (error !== undo) throw error
  }
  return result as T
}
