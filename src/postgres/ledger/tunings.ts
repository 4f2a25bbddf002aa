import type { Tuning } from '../../pressure/tuning.ts'
import type { Database, Sql } from '../sql.ts'
import { audit } from './audit.ts'

export async function readTuning(sql: Sql, application: string): Promise<Tuning> {
  const text = 'select tuning from millrace.tunings where application = $1'
  return (await sql.query<{ tuning: Tuning }>(text, [application])).rows[0]?.tuning ?? {}
}

/** Replaces the tuning with what `change` makes of it, under a lock. */
export function changeTuning(
  database: Database,
  application: string,
  change: (tuning: Tuning) => Tuning,
): Promise<Tuning> {
  const lock = `insert into millrace.tunings values ($1, '{}')
    on conflict (application) do update set tuning = tunings.tuning returning tuning`
  return database.transaction(async (sql) => {
    const tuning = change((await sql.query<{ tuning: Tuning }>(lock, [application])).rows[0]!.tuning)
    const save = 'update millrace.tunings set tuning = $2 where application = $1'
    await sql.query(save, [application, JSON.stringify(tuning)])
    await audit(sql, application, 'tune', tuning)
    return tuning
  })
}
