import { GONE_MS, type ReportStore, type StoredReport, type WorkerReport } from '../../report/report.ts'
import type { Sql } from '../sql.ts'

const WRITE = `with gone as (
    delete from millrace.workers where (application, worker) in (
      select application, worker from millrace.workers
      where application = $1 and worker <> $2 and reported_at < now() - interval '1 hour' for update skip locked
    )
  )
  insert into millrace.workers (application, worker, report) values ($1, $2, $3::text::json)
  on conflict (application, worker) do update set report = excluded.report, reported_at = now()`

// A standby cannot read an unlogged table.
const IS_READABLE = `select from pg_catalog.pg_tables
  where schemaname = 'millrace' and tablename = 'workers' and not pg_is_in_recovery()`

const READ = `select report, (extract(epoch from now() - reported_at) * 1000)::bigint as "ageMs"
  from millrace.workers where application = $1`

/** One application's rows of `millrace.workers`. */
export class PostgresReports implements ReportStore {
  readonly #application: string
  readonly #sql: Sql

  constructor(application: string, sql: Sql) {
    this.#application = application
    this.#sql = sql
  }

  async write(report: WorkerReport): Promise<void> {
    await this.#sql.query(WRITE, [this.#application, report.id, JSON.stringify(report)])
  }

  async remove(worker: string): Promise<void> {
    const text = 'delete from millrace.workers where application = $1 and worker = $2'
    await this.#sql.query(text, [this.#application, worker])
  }
}

/** The workers that have reported lately, by host and slot. One that was killed stays for up to `GONE_MS`. */
export async function readReports(sql: Sql, application: string): Promise<StoredReport[]> {
  if ((await sql.query(IS_READABLE)).rows.length === 0) return []
  const { rows } = await sql.query<{ report: WorkerReport; ageMs: number }>(READ, [application])
  return rows
    .filter(({ ageMs }) => ageMs < GONE_MS)
    .map(({ report, ageMs }) => ({ ...report, ageMs: Math.max(0, ageMs) }))
    .sort((a, b) => a.host.localeCompare(b.host) || a.slot - b.slot)
}
