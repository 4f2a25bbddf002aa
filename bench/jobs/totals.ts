import type { Job } from '../job.ts'
import { tableResult } from '../table-result.ts'

export const TOTALS: Job = {
  title: 'Throughput',
  module: 'topologies/customer-totals.ts',
  javaClass: 'Totals',
  result: tableResult({
    name: 'customer_totals',
    columns: 'customer_id text primary key, orders bigint, cents bigint',
    positions: 'select customer_id, cents from customer_totals where customer_id = any($1)',
  }),
  recount: (backlog) => backlog.recount,
}
