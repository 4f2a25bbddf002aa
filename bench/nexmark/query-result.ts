import pg from 'pg'
import type { Result } from '../job.ts'
import { tableDigest } from '../table-result.ts'
import type { Row } from './models.ts'
import type { Query } from './queries.ts'

/**
 * A query's table. No marker would get through all of these queries, but their rows come evenly over the input.
 * So a job has come as far as the share of the sample rows that are there, with their final values.
 */
export function queryResult({ name: table, columns, gauge }: Query, samples: Row[], events: number): Result {
  const names = Object.keys(samples[0]!)
  const sample = names.map((name) => `samples.${name}`)
  const share = gauge
    ? `select sum(${gauge}) / (select sum(${gauge}) from samples) as share from ${table}`
    : `select avg(coalesce((select 1 from ${table} where (${names}) = (${sample})), 0)) as share from samples`
  return {
    isTable: true,

    async open({ url }) {
      const client = new pg.Client(url)
      await client.connect()
      // The plan is made while the table is empty, and kept. The cost of a forbidden scan would set off the JIT.
      await client.query(`create table ${table} (${columns}); set enable_seqscan = off; set jit = off`)
      await client.query(
        `create temporary table samples as select * from json_populate_recordset(null::${table}, $1)`,
        [JSON.stringify(samples)],
      )
      const { rows } = await client.query('select pg_backend_pid() as pid')
      return {
        backendPid: rows[0].pid,
        positions: async () => [events * (await client.query({ name: 'share', text: share })).rows[0].share],
        close: () => client.end(),
      }
    },

    digest: ({ url }) => tableDigest(url, table),
  }
}
