import { free } from '../state/free.ts'
import type { Parameter, Transaction } from './sql.ts'

export interface Statement {
  text: string
  parameters?: Parameter[]
  /** As for `Transaction.query`. */
  keepsPlan?: boolean
  /** Buffers that nothing else reads. They are freed once it has succeeded. */
  scratch?: Buffer[]
}

/** `check` sees the result, and may throw. `explain` replaces the statement's own error. */
export interface Handlers<Row> {
  check?: (rows: Row[], count: number) => void
  explain?: ((error: unknown) => unknown) | undefined
}

/** Sends a transaction's statements without waiting for each, so that it takes a fixed number of round trips. */
export class Pipeline {
  /** For use once the pipeline is drained. */
  readonly transaction: Transaction
  #sent: Promise<unknown>[] = []

  constructor(transaction: Transaction) {
    this.transaction = transaction
  }

  send<Row>(
    { text, parameters, keepsPlan, scratch }: Statement,
    { check, explain }: Handlers<Row> = {},
  ): void {
    const answer = this.transaction.query<Row>(text, parameters, keepsPlan).then(
      ({ rows, count }) => {
        scratch?.forEach(free)
        check?.(rows, count)
      },
      (error) => Promise.reject(explain ? explain(error) : error),
    )
    // It is awaited in `drain`, which may come after it has failed.
    answer.catch(() => {})
    this.#sent.push(answer)
  }

  /** Sends a statement and waits for its rows, which costs a round trip. */
  async ask<Row>(statement: Statement, explain?: Handlers<Row>['explain']): Promise<Row[]> {
    let answer: Row[] = []
    this.send<Row>(statement, { check: (rows) => (answer = rows), explain })
    await this.drain()
    return answer
  }

  /** How many statements it has not waited for. */
  get length(): number {
    return this.#sent.length
  }

  /** Waits for the oldest of those. If it has failed, this is `drain`. */
  async shift(): Promise<void> {
    await this.#sent[0]!.catch(() => this.drain())
    void this.#sent.shift()
  }

  /** Waits for every answer, and throws the first failure: the later ones only follow from it. */
  async drain(): Promise<void> {
    const sent = this.#sent
    this.#sent = []
    for (const answer of await Promise.allSettled(sent)) if (answer.status === 'rejected') throw answer.reason
  }
}
