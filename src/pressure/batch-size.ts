import type { PressureSettings } from './settings.ts'
import type { Sample } from './sink-gauge.ts'

type Limits = Pick<PressureSettings, 'minBatch' | 'maxBatch' | 'slowCommitMs'>
type Commit = Pick<Sample, 'records' | 'ms' | 'excessMs'>

/** Two commits tell something about size if one has this many times the records of the other. */
const SIZE_RATIO = 1.5
/** Size is the cause if the larger then takes this many times as long. */
const TIME_RATIO = 1.2

/** How many records a commit may have. It starts at the maximum, so a sound sink never sees it. */
export class BatchSize {
  records: number
  reductions = 0
  readonly #limits: Limits
  #lastSlow: Commit | undefined
  /** Where each commit is slow whatever its size, smaller ones would only get less done. */
  #shrinkingHelps = true

  constructor(limits: Limits) {
    this.#limits = limits
    this.records = limits.maxBatch
  }

  committed(commit: Commit): void {
    const { slowCommitMs } = this.#limits
    if (commit.excessMs >= slowCommitMs) {
      this.#learn(commit)
      this.#set(this.#shrinkingHelps ? Math.min(this.records, commit.records / 2) : 2 * this.records)
    } else if (commit.excessMs < slowCommitMs / 3) {
      this.#lastSlow = undefined
      this.#shrinkingHelps = true
      this.#set(2 * this.records)
    }
  }

  /** A smaller commit takes fewer locks, and costs less to do again. */
  failed(records: number): void {
    this.#set(Math.min(this.records, records) / 2)
  }

  #learn(commit: Commit): void {
    const last = this.#lastSlow ?? commit
    const [small, large] = last.records < commit.records ? [last, commit] : [commit, last]
    if (large.records > SIZE_RATIO * small.records) this.#shrinkingHelps = large.ms > TIME_RATIO * small.ms
    this.#lastSlow = commit
  }

  #set(records: number): void {
    const before = this.records
    this.records = Math.min(this.#limits.maxBatch, Math.max(this.#limits.minBatch, Math.floor(records)))
    if (this.records < before) this.reductions++
  }
}
