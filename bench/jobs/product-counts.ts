import type { Job } from '../job.ts'
import { RECORDS_PER_MARKER, tableResult } from '../table-result.ts'

export const PRODUCT_COUNTS: Job = {
  title: 'A repartitioned count',
  module: 'bench/topologies/product-counts.ts',
  javaClass: 'ProductCounts',
  result: tableResult({
    name: 'product_counts',
    columns: 'product text primary key, orders bigint',
    positions: `select product, orders * ${RECORDS_PER_MARKER} from product_counts where product = any($1)`,
  }),
}
