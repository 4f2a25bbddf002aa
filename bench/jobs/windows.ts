import type { Job } from '../job.ts'
import { tableResult } from '../table-result.ts'

/** `overlap` is the number of windows that each record counts in. */
function windowed(title: string, name: string, javaClass: string, overlap = 1): Job {
  return {
    title,
    module: `bench/topologies/${name}.ts`,
    javaClass: `WindowedTotals$${javaClass}`,
    result: tableResult({
      name: 'window_totals',
      columns:
        'customer_id text, start_ms bigint, orders bigint, cents bigint, primary key (customer_id, start_ms)',
      positions: `select customer_id, floor(sum(cents) / ${overlap}) from window_totals
        where customer_id = any($1) group by customer_id`,
    }),
  }
}

export const TUMBLING: Job = windowed('Tumbling windows of 1 h', 'tumbling', 'Tumbling')
export const HOPPING: Job = windowed('Windows of 1 h every 15 min', 'hopping', 'Hopping', 4)
export const SESSION: Job = {
  ...windowed('Sessions with a gap of 5 min', 'session', 'Session'),
  // In memory the peer is slower at this, with a large cache or a small one.
  streamsStore: 'rocksdb',
}
