import type { Sampled } from '../../engine/figures/meter.ts'

const QUICK = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30]
const WAIT = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300, 1800, 10_800, 86_400]
const TINY = [1e-6, 3e-6, 1e-5, 3e-5, 1e-4, 3e-4, 0.001, 0.003, 0.01, 0.1, 1]
const RECORDS = [1, 10, 100, 1000, 10_000, 100_000, 1_000_000]

export const HISTOGRAMS: Record<Sampled, { name: string; help: string; buckets: number[] }> = {
  fetchMs: {
    name: 'millrace_source_fetch_seconds',
    help: "Fetches that brought records, with the broker's wait for them",
    buckets: QUICK,
  },
  fetchRecords: {
    name: 'millrace_source_fetch_records',
    help: 'Records that a fetch brought for one partition',
    buckets: RECORDS,
  },
  queueMs: {
    name: 'millrace_queue_wait_seconds',
    help: 'From the fetch of a record batch to its turn',
    buckets: WAIT,
  },
  spoolMs: { name: 'millrace_spool_wait_seconds', help: 'From spooling to replay', buckets: WAIT },
  recordMs: {
    name: 'millrace_processing_record_seconds',
    help: "The mean time for a record in each of a task's turns",
    buckets: TINY,
  },
  commitMs: { name: 'millrace_sink_commit_seconds', help: 'Commits that succeeded', buckets: QUICK },
  commitRecords: { name: 'millrace_sink_batch_records', help: 'Records in a commit', buckets: RECORDS },
  recordToCommitMs: {
    name: 'millrace_sink_record_to_commit_seconds',
    help: "From the timestamp of a batch's first record to its commit",
    buckets: WAIT,
  },
}
