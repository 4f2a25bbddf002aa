import pg from 'pg'
import { query } from '../test/support/query.ts'
import type { Result } from './job.ts'
import type { Recount } from './order-writer.ts'

/** In a backlog, each marker but a partition's last stands for this many records. */
export const RECORDS_PER_MARKER = 501

export interface TableSpec {
  name: string
  /** As in `create table`. */
  columns: string
  /**
   * Selects a marker's key and its partition's position, for the markers in the array `$1`, through an index.
   * The position is the sum of that marker's cents, or its count times `RECORDS_PER_MARKER`.
   */
  positions: string
}

/** A Postgres table, followed through the rows of the customers "marker-0", "marker-1" and so on. */
export function tableResult({ name, columns, positions: text }: TableSpec): Result {
  return {
    isTable: true,

    async open({ url }, partitions) {
      const client = new pg.Client(url)
      await client.connect()
      await client.query(`create table ${name} (${columns})`)
      // The plan is made while the table is empty, and kept.
      await client.query('set enable_seqscan = off')
      const { rows } = await client.query('select pg_backend_pid() as pid')
      const markers = Array.from({ length: partitions }, (_, partition) => `marker-${partition}`)
      return {
        backendPid: rows[0].pid,
        async positions() {
          const found = await client.query<[string, string]>({
            name: 'markers',
            text,
            values: [markers],
            rowMode: 'array',
          })
          const seen = new Map(found.rows)
          return markers.map((marker) => Number(seen.get(marker) ?? 0))
        },
        close: () => client.end(),
      }
    },

    digest: ({ url }) => tableDigest(url, name),
  }
}

/** The number of a table's rows, and the sum of the first 60 bits of the MD5 of each one's text. */
export async function tableDigest(url: string, name: string): Promise<Recount> {
  const select = `select count(*)::int as rows,
    sum(('x' || left(md5(${name}::text), 15))::bit(60)::bigint)::text as digest from ${name}`
  return (await query<Recount>(url, select))[0]!
}
