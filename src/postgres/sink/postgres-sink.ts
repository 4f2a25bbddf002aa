import type { CommitTerms, DeadLetter } from '../../engine/ports/ledger.ts'
import type { Sink } from '../../engine/ports/sink.ts'
import type { Tally } from '../ledger/accounts.ts'
import type { Pipeline } from '../pipeline.ts'
import type { RejectedKeys } from './rejected-keys.ts'
import type { Row } from './row.ts'

/** What the sinks of one commit share. */
export interface Commit {
  pipeline: Pipeline
  application: string
  terms: Pick<CommitTerms, 'statementMs' | 'recordAttempts' | 'vet'>
  tally: Tally
  /** The dead letters of traced rows. */
  rejected: DeadLetter[]
}

/** Why a row is a dead letter. */
export type Fault = Pick<DeadLetter, 'code' | 'reason'>

export interface Attempt {
  /** How many rows met a version that was no older. */
  stale: number
  /** The rows that were left out, in order. */
  faults: Map<Row, Fault>
}

export interface PostgresSink extends Sink {
  /** Its account, and the step of its dead letters. */
  readonly name: string
  /** Completes "cannot ...". */
  readonly doing: string
  /** False where even untraced rows need `attempt`. */
  readonly writesAtOnce: boolean
  /** For how long a row may wait for its parent. */
  readonly parentWaitMs?: number
  readonly rejectedKeys?: RejectedKeys | undefined
  /** Writes untraced rows the fastest way that leaves what one at a time would, and adds them to the tally. */
  writeAtOnce(commit: Commit, rows: Row[]): Promise<void>
  /** Writes rows in their order, under the caller's savepoint. Throws a failure that it cannot lay to a row. */
  attempt(commit: Commit, rows: Row[]): Promise<Attempt>
}

export function faultOf(
  error: { message: string; detail?: string | undefined; code: string },
  code = 'ROW_REJECTED',
): Fault {
  return {
    code,
    reason: `${error.message}${error.detail ? `. ${error.detail}` : ''} (SQLSTATE ${error.code})`,
  }
}
