import { COMPRESSIONS } from '../../src/kafka/record-batch/compression.ts'
import * as payloads from './payloads.ts'
import type { Traffic } from './traffic.ts'
import * as work from './work.ts'

/** An input, and the job that reads it. */
export interface Case extends Traffic {
  work: work.Work
}

/** The main job, from which each other case differs in the ways that it names. */
export const PLAIN: Case = {
  work: work.totals,
  payload: payloads.order,
  records: 6_000_000,
  distinct: 200_000,
  keys: 10_000,
  partitions: 8,
  batchBytes: 256 * 1024,
}

/** Each has enough records for the faster side to make several commits once it is warm. */
export const CASES: Record<string, Partial<Case>> = {
  plain: {},
  nested: { work: work.lines, payload: payloads.nested, records: 3_000_000 },
  'non-ascii': { work: work.names, payload: payloads.foreign, prefix: 'клиент', records: 2_400_000 },
  'mixed-shapes': { payload: payloads.mixed, records: 4_000_000 },
  decimals: { work: work.amounts, payload: payloads.decimal, records: 2_400_000 },
  '20-bytes': { work: work.sums, payload: payloads.tiny, records: 9_000_000 },
  '20-kb': { payload: payloads.withNote(20_000), records: 200_000, distinct: 4000, keys: 1000 },
  // In batches of the Java producer's default size.
  ...Object.fromEntries(
    COMPRESSIONS.slice(1).map((compression) => [
      compression,
      { compression, batchBytes: 16 * 1024, records: 5_000_000 },
    ]),
  ),
  skewed: { isSkewed: true },
  'one-per-batch': { batchBytes: 0, records: 1_800_000 },
  '1-partition': { partitions: 1 },
  '256-partitions': { partitions: 256, records: 4_000_000 },
  '30-columns': { work: work.copies, payload: payloads.wide, records: 2_000_000, distinct: 100_000 },
  'array-state': { work: work.recent, records: 3_200_000 },
  'map-state': { work: work.products, records: 1_200_000 },
  // 480 MB of state, and the cache holds 48 MB.
  'large-state': {
    work: { ...work.notes, job: { ...work.notes.job, streamsStore: 'rocksdb' } },
    payload: payloads.withNote(1000),
    records: 960_000,
    distinct: 480_000,
    keys: 480_000,
  },
}
