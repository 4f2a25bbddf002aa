import { count, duration, percent, size } from './option-values.ts'
import type { OptionSpec, Values } from './options.ts'

/** These two are no defaults of their options, since --batch-size has to know whether those were given. */
export const MIN_BATCH = 50
export const MAX_BATCH = 10_000_000

const MOST_RECORDS = 100_000_000
const records = { value: 'records', parse: count(MOST_RECORDS) }
const share = { value: 'percent', parse: percent }

export const PRESSURE_OPTIONS = {
  partitionMemory: {
    variable: 'MILLRACE_PARTITION_MEMORY',
    value: 'size',
    parse: size('4KB', '4GB'),
    default: '5MB',
    about: "The limit of one partition's queue, within --queue-memory",
  },
  partitionRecords: {
    ...records,
    variable: 'MILLRACE_PARTITION_RECORDS',
    default: '250000',
    about: 'The same limit in records',
  },
  pauseAt: {
    ...share,
    variable: 'MILLRACE_PAUSE_AT',
    default: '80%',
    about: "How full a partition's queue, or the spool, is when fetching pauses",
  },
  resumeAt: {
    ...share,
    variable: 'MILLRACE_RESUME_AT',
    default: '40%',
    about: 'How full it is when fetching resumes',
  },
  maxWait: {
    variable: 'MILLRACE_MAX_WAIT',
    value: 'duration',
    parse: duration('10ms', '7d'),
    default: '5m',
    about: 'How long a queued record may wait before its partition is under pressure',
  },
  minBatch: {
    ...records,
    variable: 'MILLRACE_MIN_BATCH',
    about: `The least to which the limit of a commit shrinks. Unless set, ${MIN_BATCH}`,
  },
  maxBatch: {
    ...records,
    variable: 'MILLRACE_MAX_BATCH',
    about: `The most that one commit takes. Unless set, ${MAX_BATCH}`,
  },
  batchSize: {
    ...records,
    variable: 'MILLRACE_BATCH_SIZE',
    about: 'A fixed limit for each commit, in place of those two',
  },
  slowCommit: {
    variable: 'MILLRACE_SLOW_COMMIT',
    value: 'duration',
    parse: duration('10ms', '10m'),
    default: '2s',
    about: 'How much longer than their size explains commits may take, at the 95th percentile',
  },
  busyAt: {
    ...share,
    variable: 'MILLRACE_BUSY_AT',
    default: '90%',
    about: 'The share of time spent on slow commits at which Postgres is saturated',
  },
  sinkFailures: {
    variable: 'MILLRACE_SINK_FAILURES',
    value: 'count',
    parse: count(1000),
    default: '3',
    about: 'The failures in a row at which the worker is paused',
  },
  rampTime: {
    variable: 'MILLRACE_RAMP_TIME',
    value: 'duration',
    parse: duration('10ms', '1h'),
    default: '5s',
    about: 'How long intake takes to return to full speed',
  },
  retryBudget: {
    variable: 'MILLRACE_RETRY_BUDGET',
    value: 'count',
    parse: count(100_000),
    default: '50',
    about: "Retries a second, over all of a worker's tasks. As many may come at once",
  },
  lockTimeout: {
    variable: 'MILLRACE_LOCK_TIMEOUT',
    value: 'duration',
    parse: duration('10ms', '2m'),
    default: '2s',
    about: 'How long a commit waits for a lock',
  },
  statementTimeout: {
    variable: 'MILLRACE_STATEMENT_TIMEOUT',
    value: 'duration',
    // A connection that is silent for much longer counts as dead.
    parse: duration('20ms', '2m'),
    default: '30s',
    about: 'How long one statement of a commit may run',
  },
  recordAttempts: {
    variable: 'MILLRACE_RECORD_ATTEMPTS',
    value: 'count',
    parse: count(100, 2),
    default: '5',
    about: 'How often a row fails beside rows that succeed before its record is a dead letter',
  },
  floodShare: {
    ...share,
    variable: 'MILLRACE_FLOOD_SHARE',
    default: '50%',
    about: 'The share of dead letters that halts a task',
  },
  floodCount: {
    variable: 'MILLRACE_FLOOD_COUNT',
    value: 'records',
    parse: count(1_000_000),
    default: '10000',
    about: 'Of how many consecutive records of a partition that share is taken',
  },
  holdLimit: {
    variable: 'MILLRACE_HOLD_LIMIT',
    value: 'records',
    parse: count(1_000_000_000),
    default: '100000',
    about: "How many records may wait behind dead letters in a task with 'hold-key', before it pauses",
  },
} satisfies Record<string, OptionSpec>

export type PressureOptions = Values<typeof PRESSURE_OPTIONS>
