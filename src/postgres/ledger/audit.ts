import type { Sql } from '../sql.ts'

/** Records an operator's decision, with the role that made it. */
export async function audit(sql: Sql, application: string, action: string, details: object): Promise<void> {
  const text = 'insert into millrace.audit (application, action, details) values ($1, $2, $3)'
  await sql.query(text, [application, action, JSON.stringify(details)])
}
