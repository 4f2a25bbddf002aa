import { MillraceError } from '../../error.ts'
import type { Condition } from '../../pressure/condition.ts'
import type { Batch, DeadLetter } from '../ports/ledger.ts'
import type { InputBatch } from '../ports/log.ts'
import type { Head } from '../read/head.ts'
import type { Task } from '../task.ts'
import { HotKeys } from './hot-keys.ts'

const COUNTERS = [
  // By topic.
  'arrived',
  'fetchedRecords',
  'fetchedBytes',
  // By stage.
  'processingMs',
  'cacheHits',
  'cacheMisses',
  'retries',
  'deadLetters',
  'published',
  // By error code.
  'errors',
  'commitFailures',
  'spoolErrors',
  // By what has run out of time.
  'timeouts',
  // By state.
  'transitions',
  'stateMs',
] as const

export type Counter = (typeof COUNTERS)[number]

/** Times are in milliseconds. */
export type Sampled =
  | 'fetchMs'
  | 'fetchRecords'
  | 'queueMs'
  | 'spoolMs'
  | 'recordMs'
  | 'commitMs'
  | 'commitRecords'
  | 'recordToCommitMs'

/** What a worker has done since it started. It hears of fetches, turns and commits, and never of single records. */
export class Meter {
  readonly counts = Object.fromEntries(COUNTERS.map((name) => [name, new Map()])) as Record<
    Counter,
    Map<string, number>
  >
  /** By account and outcome, as the ledger has confirmed them. */
  readonly accounts = new Map<string, Map<string, number>>()
  readonly hotKeys = new HotKeys()
  /** Hears of each sample, for whoever keeps their distribution. */
  observe: (what: Sampled, value: number) => void = () => {}
  readonly #sampledAt = new WeakMap<Head, number>()
  #commits = { count: 0, totalMs: 0, longestMs: 0 }
  #last: { state: string; at: number } | undefined

  count(counter: Counter, label: string, by = 1): void {
    add(this.counts[counter], label, by)
  }

  countError(counter: Counter, error: unknown): void {
    this.count(counter, error instanceof MillraceError ? error.code : 'UNEXPECTED')
  }

  /** There is no `fetchMs` for input that has not come from Kafka. */
  fetched(topic: string, batches: InputBatch[], fetchMs: number | undefined): void {
    if (batches.length === 0) return
    let records = 0
    let bytes = 0
    for (const batch of batches) {
      records += batch.records
      bytes += batch.size
    }
    this.count('fetchedRecords', topic, records)
    this.count('fetchedBytes', topic, bytes)
    this.observe('fetchRecords', records)
    if (fetchMs !== undefined) this.observe('fetchMs', fetchMs)
  }

  /** After a task's turn. The key that each input had last stands for its share of the turn. */
  worked({ stage, heads }: Task, records: number, ms: number): void {
    this.count('processingMs', stage.name, ms)
    if (records <= 0) return
    this.observe('recordMs', ms / records)
    for (const head of heads) {
      const taken = head.input.offset - (this.#sampledAt.get(head) ?? head.request.offset)
      this.#sampledAt.set(head, head.input.offset)
      if (taken > 0) this.hotKeys.sample(head.of.topic, head.key, taken)
    }
  }

  committed(records: number, ms: number): void {
    this.#commits.count++
    this.#commits.totalMs += ms
    this.#commits.longestMs = Math.max(this.#commits.longestMs, ms)
    this.observe('commitMs', ms)
    this.observe('commitRecords', records)
  }

  confirmed({ stage, heads }: Task, { output }: Batch, deadLetters: DeadLetter[], now: number): void {
    const dead = deadLetters.filter(({ waiting }) => waiting === undefined)
    this.count('deadLetters', stage.name, dead.length)
    if (output) this.count('published', stage.name, output.records)
    for (const { input } of heads) {
      const oldestAt = input.uncommitted.confirm()
      if (oldestAt !== undefined) this.observe('recordToCommitMs', Math.max(0, now - oldestAt))
    }
  }

  accounted(accounts: Map<string, Map<string, number>>): void {
    for (const [account, outcomes] of accounts) {
      if (!this.accounts.has(account)) this.accounts.set(account, new Map())
      for (const [outcome, count] of outcomes) add(this.accounts.get(account)!, outcome, count)
    }
  }

  /** Each time that the worker's condition has been worked out. */
  looked({ state }: Condition, now: number): void {
    const last = this.#last ?? { state: 'healthy', at: now }
    this.count('stateMs', last.state, now - last.at)
    if (state !== last.state) this.count('transitions', state)
    this.#last = { state, at: now }
  }

  /** The commits since the last call. */
  takeCommits(): { count: number; totalMs: number; longestMs: number } {
    const commits = this.#commits
    this.#commits = { count: 0, totalMs: 0, longestMs: 0 }
    return commits
  }
}

function add(sums: Map<string, number>, label: string, by: number): void {
  sums.set(label, (sums.get(label) ?? 0) + by)
}
