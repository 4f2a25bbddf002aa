import { createTopic } from '../../test/support/kafka-topic.ts'
import { produce, type TestRecord } from '../../test/support/produce.ts'
import type { Job } from '../job.ts'
import { PARTITIONS } from '../servers.ts'
import { tableResult } from '../table-result.ts'

const FIRST_CUSTOMER = 10_000_000
/** A product is a SKU less its last two digits. */
const [FIRST_PRODUCT, PRODUCTS] = [1000, 9000]

/** Each row is dated before the first order. */
async function writeRows(brokers: string[], topic: string, rows: Omit<TestRecord, 'value'>[]): Promise<void> {
  await createTopic(brokers, { name: topic, partitions: PARTITIONS })
  const timestamp = Date.UTC(2024, 0)
  await produce(
    brokers,
    topic,
    rows.map((row, rate) => ({ ...row, value: JSON.stringify({ rate }), timestamp })),
  )
}

const named = (count: number, name: (index: number) => string): { key: string }[] =>
  Array.from({ length: count }, (_, index) => ({ key: name(index) }))

const customers: Job['prepare'] = (brokers, { keys }) =>
  writeRows(brokers, 'customers', [
    ...named(keys, (index) => `customer-${FIRST_CUSTOMER + index}`),
    ...named(PARTITIONS, (index) => `marker-${index}`).map((row, partition) => ({ ...row, partition })),
  ])

const products: Job['prepare'] = (brokers) =>
  writeRows(
    brokers,
    'products',
    named(PRODUCTS, (index) => `SKU-${FIRST_PRODUCT + index}`),
  )

/** Each keeps the latest result of each customer. */
function joined(title: string, name: string, javaClass: string, prepare?: Job['prepare']): Job {
  return {
    title,
    module: `bench/topologies/joins/${name}.ts`,
    javaClass: `Joins$${javaClass}`,
    result: tableResult({
      name: 'joined',
      columns: 'customer_id text primary key, position bigint, cents bigint, other bigint',
      positions: 'select customer_id, position from joined where customer_id = any($1)',
    }),
    ...(prepare && { prepare }),
  }
}

export const JOINS: Record<string, Job> = {
  'stream-table': joined('Stream-table join', 'stream-table', 'StreamTable', customers),
  global: joined('Global join', 'global', 'Global', products),
  'table-table': joined('Table-table join', 'table-table', 'TableTable', customers),
  'foreign-key': {
    ...joined('Foreign-key join', 'foreign-key', 'ForeignKey', products),
    // For the subscriptions, whose store the join does not let one choose.
    streamsConfig: {
      'dsl.store.suppliers.class':
        'org.apache.kafka.streams.state.BuiltInDslStoreSuppliers$InMemoryDslStoreSuppliers',
    },
    defersWork: true,
  },
  'stream-stream': joined('Stream-stream join within 5 min', 'stream-stream', 'StreamStream'),
}
