import type { Parameter, Sql } from './sql.ts'

export interface Statement {
  text: string
  parameters?: Parameter[]
}

/** Sends a transaction's statements without waiting for each, so that it takes a fixed number of round trips. */
export class Pipeline {
  readonly #sql: Sql
  #sent: Promise<unknown>[] = []

  constructor(sql: Sql) {
    this.#sql = sql
  }

  /** `check` sees the rows, and may throw. `explain` replaces the statement's own error. */
  send<Row>(
    { text, parameters }: Statement,
    handlers: { check?: (rows: Row[]) => void; explain?: (error: unknown) => unknown } = {},
  ): void {
    const { check, explain } = handlers
    const answer = this.#sql.query<Row>(text, parameters).then(
      ({ rows }) => check?.(rows),
      (error) => Promise.reject(explain ? explain(error) : error),
    )
    // It is awaited in `drain`, which may come after it has failed.
    answer.catch(() => {})
    this.#sent.push(answer)
  }

  /** Waits for every answer, and throws the first failure: the later ones only follow from it. */
  async drain(): Promise<void> {
    const sent = this.#sent
    this.#sent = []
    for (const answer of await Promise.allSettled(sent)) if (answer.status === 'rejected') throw answer.reason
  }
}
