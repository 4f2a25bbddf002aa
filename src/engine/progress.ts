import type { Batch, DeadLetter } from './ports/ledger.ts'
import type { Logger } from './ports/logger.ts'
import type { Task } from './task.ts'

/** Sums commits up for the log. A dead letter's reason may quote its record, so it stays out. */
export class Progress {
  readonly #logger: Logger
  #rows = 0
  #records = 0
  #dropped = 0
  #deadLetters = 0
  #lastDead: DeadLetter | undefined

  constructor(logger: Logger) {
    this.#logger = logger
  }

  add(batch: Batch, kept: DeadLetter[]): void {
    const deadLetters = kept.filter(({ waiting }) => waiting === undefined)
    this.#records += batch.records
    this.#dropped += batch.dropped
    for (const rows of batch.rows.values()) this.#rows += rows.count
    this.#deadLetters += deadLetters.length
    this.#lastDead = deadLetters.at(-1) ?? this.#lastDead
  }

  /** Logs what has happened since the last report, if anything has. */
  report(tasks: readonly Task[]): void {
    const lag = tasks.reduce((sum, task) => sum + task.lag, 0)
    if (this.#records > 0) this.#logger.info({ records: this.#records, rows: this.#rows, lag }, 'committed')
    if (this.#dropped > 0) this.#logger.warn({ count: this.#dropped }, 'a lossy source has dropped records')
    if (this.#lastDead !== undefined) {
      const { topic, partition, offset, step, code } = this.#lastDead
      const fields = { count: this.#deadLetters, last: `${topic}/${partition}@${offset}`, step, code }
      this.#logger.warn(fields, 'records became dead letters: `millrace dlq list` has their reasons')
    }
    this.#records = this.#rows = this.#dropped = this.#deadLetters = 0
    this.#lastDead = undefined
  }
}
