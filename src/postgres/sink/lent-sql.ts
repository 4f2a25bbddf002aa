import type { SinkSql } from '../../dsl/sinks.ts'
import { Trouble } from '../../error.ts'
import type { Parameter, Sql, SqlResult } from '../sql.ts'
import { toParameter } from './to-parameter.ts'

/** Only the first word can make a statement end the transaction, and a comment that nests could hide that word. */
const PREAMBLE = /[\s(]+|--[^\n\r]*|\/\*(?:(?!\/\*).)*?\*\//sy
const ALLOWED = /^(?:select|insert|update|delete|merge|with|values|call|lock)\b/i

/** Lends the commit's transaction to one call of a custom sink, which can neither end it nor use it afterwards. */
export class LentSql {
  readonly #sql: Sql
  readonly #sink: string
  readonly #idleMs: number
  readonly #running = new Set<Promise<unknown>>()
  readonly #stalled = Promise.withResolvers<never>()
  #timer: NodeJS.Timeout | undefined
  #isOpen = true
  /** A failed statement has aborted the transaction, so it counts even if the sink catches it. */
  #failure: unknown
  /** So does a statement that was never sent, as nobody may be waiting for it. */
  #refusal: unknown

  /** The sink may go for `idleMs` with no statement running. */
  constructor(sql: Sql, sink: string, idleMs: number) {
    this.#sql = sql
    this.#sink = sink
    this.#idleMs = idleMs
  }

  /** Ends when `use` has, and every statement that it started. The first of those to fail outranks its own error. */
  async to(use: (sql: SinkSql) => unknown): Promise<void> {
    const sql: SinkSql = { query: (text, parameters = []) => this.#query(text, parameters) }
    this.#timer = setTimeout(() => this.#checkStalled(), this.#idleMs)
    const used = Promise.race([(async () => use(sql))(), this.#stalled.promise])
    const [result] = await Promise.allSettled([used])
    while (this.#running.size > 0) {
      await Promise.allSettled(this.#running)
      // Code that was not awaited may go on with another statement.
      await new Promise(setImmediate)
    }
    this.#isOpen = false
    clearTimeout(this.#timer)
    if (this.#failure !== undefined) throw this.#failure
    if (this.#refusal !== undefined) throw this.#refusal
    if (result.status === 'rejected') throw result.reason
  }

  /** Whether this is the error of one of its statements. */
  hasFailedWith(error: unknown): boolean {
    return error !== undefined && error === this.#failure
  }

  #query<Row>(text: string, values: readonly unknown[]): Promise<SqlResult<Row>> {
    const answer = this.#run<Row>(text, values)
    const ended = (): void => {
      this.#running.delete(answer)
      if (this.#isOpen) this.#timer!.refresh()
    }
    this.#running.add(answer)
    answer.then(ended, ended)
    return answer
  }

  async #run<Row>(text: string, values: readonly unknown[]): Promise<SqlResult<Row>> {
    if (!this.#isOpen) throw this.#misuse('ran a statement after its write had ended. Await each one')
    if (typeof text !== 'string' || !Array.isArray(values) || !ALLOWED.test(withoutPreamble(text))) {
      this.#failure ??= this.#misuse(
        'must call query(text, parameters) with one SELECT, INSERT, UPDATE, DELETE, MERGE, WITH, VALUES, CALL or LOCK',
      )
    }
    if (this.#failure !== undefined) throw this.#failure
    let parameters: Parameter[]
    try {
      parameters = values.map(toParameter)
    } catch (error) {
      this.#refusal ??= error
      throw error
    }
    return this.#sql.query<Row>(text, parameters).catch((error) => {
      this.#failure ??= error
      throw error
    })
  }

  #checkStalled(): void {
    if (this.#running.size > 0) return
    const message = `the write of ${this.#sink} has run no statement for ${this.#idleMs} ms. It must wait for nothing but its SQL`
    this.#stalled.reject(new Trouble('SINK_STALLED', message))
  }

  #misuse(what: string): Trouble {
    return new Trouble('SINK_MISUSED', `${this.#sink} ${what}`)
  }
}

function withoutPreamble(text: string): string {
  let start = 0
  for (PREAMBLE.lastIndex = 0; PREAMBLE.test(text); ) start = PREAMBLE.lastIndex
  return text.slice(start)
}
