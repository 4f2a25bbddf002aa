/** When a worker is under pressure, and what it does then. Shares lie between 0 and 1. */
export interface PressureSettings {
  /** The limits of one partition's queue. */
  partitionBytes: number
  partitionRecords: number
  /** The shares of a limit at which fetching pauses, and resumes. */
  pauseShare: number
  resumeShare: number
  /** A partition whose oldest queued record has waited this long is under pressure. */
  maxWaitMs: number
  /** The records of one commit. Equal figures fix the size. */
  minBatch: number
  maxBatch: number
  /** How much longer than its size explains a commit may take. */
  slowCommitMs: number
  /** The share of time spent committing at which the sink is saturated. */
  busyShare: number
  /** The failures in a row at which the sink counts as down. */
  sinkFailures: number
  /** How long intake takes to return to full speed. */
  rampMs: number
  /** Retries a second, over all of a worker's tasks. */
  retryBudget: number
  lockMs: number
  statementMs: number
  /** How often a record's row fails beside rows that succeed before it is a dead letter. At least 2. */
  recordAttempts: number
  /** Dead letters are a flood at this share of so many consecutive records of a partition. */
  floodShare: number
  floodCount: number
  /** How many records may wait behind dead letters of their keys, in one task. */
  holdLimit: number
}
