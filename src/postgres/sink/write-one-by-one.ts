import { explain, hasState, isRejection, mayBeRowFailure, type ServerError } from '../server-error.ts'
import { WriteThrew } from './custom-sink.ts'
import { firstCopies } from './once-log.ts'
import { waitingOf } from './orphans.ts'
import { type Commit, type Fault, faultOf, type PostgresSink } from './postgres-sink.ts'
import type { Row } from './row.ts'
import { explainUntraced, RowFailures, rowsFailed, untraced } from './row-failures.ts'

const FIRST_TRY_ROWS = 16_000
/** A flood of rejected rows is slow to write, so it is looked for this often. */
const VET_EVERY = 500
/** One statement met the same key twice, in spellings that only the server knows to be equal. */
const SAME_KEY_TWICE = '21000'
/** A row was rejected after another with its id had been left out as a duplicate. */
const TANGLED = Symbol('tangled')

type Failure = ServerError | WriteThrew | typeof TANGLED

/** Comes before `writeOneByOne`, so that no failure of an earlier statement is laid to its rows. */
export async function beginOneByOne(
  { pipeline }: Commit,
  sink: PostgresSink,
  isTraced: boolean,
): Promise<void> {
  const explain = (error: unknown): unknown => explainUntraced(error, sink.doing)
  // Otherwise a deferred constraint would fail the COMMIT, where no row can be blamed.
  if (isTraced) pipeline.send({ text: 'set constraints all immediate' }, { explain })
  await pipeline.drain()
}

/**
 * Writes one task's unmerged rows with the effect of writing them one at a time, and makes a dead letter of each
 * that is at fault. It tries many at once, and narrows down on a failure.
 */
export async function writeOneByOne(
  commit: Commit,
  sink: PostgresSink,
  rows: Row[],
  suspects: ReadonlySet<number>,
): Promise<void> {
  const origins = rows.flatMap(({ origin }) => origin ?? [])
  const isTraced = origins.length > 0
  const failures = isTraced
    ? new RowFailures(sink.doing, origins, suspects, commit.terms.recordAttempts)
    : undefined
  /** A row at fault lies before this index. */
  let suspectsEnd = 0
  for (let at = 0, size = FIRST_TRY_ROWS; at < rows.length; ) {
    const isNarrowing = at < suspectsEnd
    const count = isNarrowing ? Math.ceil((suspectsEnd - at) / 2) : Math.min(size, rows.length - at)
    const tried = rows.slice(at, at + count)
    let error = await attempt(commit, sink, tried, failures)
    if (isInDoubt(error) && !(count > 1 && hasState(error, SAME_KEY_TWICE))) {
      if (failures === undefined) throw rowsFailed(error as ServerError, sink.doing)
      for (let left = count > 1 ? 0 : failures.attemptsFor(at) - 1; error !== undefined && left > 0; left--) {
        error = await attempt(commit, sink, tried, failures)
      }
    }
    if (!isNarrowing) size = error === undefined ? 2 * count : Math.ceil(count / 2)
    if (error === undefined) {
      at += count
    } else if (count > 1) {
      suspectsEnd = at + count
    } else {
      if (isInDoubt(error)) failures!.failed(at, error as ServerError)
      else
        blame(
          commit,
          sink,
          rows[at]!,
          error instanceof WriteThrew ? error.fault : faultOf(error as ServerError),
        )
      suspectsEnd = ++at
    }
  }
  for (const { index, error } of failures?.condemned() ?? [])
    blame(commit, sink, rows[index]!, faultOf(error, 'ROW_FAILED'))
  sink.rejectedKeys?.settled(commit, rows, false)
}

/** Whether it may be the row's fault or the table's. */
function isInDoubt(error: Failure | undefined): boolean {
  return !isRejection(error) && mayBeRowFailure(error)
}

/** Writes and counts the rows, or gives a failure and leaves no trace. */
async function attempt(
  commit: Commit,
  sink: PostgresSink,
  rows: Row[],
  failures: RowFailures | undefined,
): Promise<Failure | undefined> {
  const { pipeline, tally } = commit
  const due = firstCopies(rows)
  if (due.length > 0) {
    pipeline.send({ text: 'savepoint attempt' })
    const result = await sink.attempt(commit, due).then(
      (attempt) => (isTangled(rows, due, attempt.faults) ? TANGLED : attempt),
      (error): Failure => {
        if (isRejection(error) || mayBeRowFailure(error) || error instanceof WriteThrew) return error
        throw explain(error, sink.doing)
      },
    )
    const hasFailed = result === TANGLED || result instanceof Error
    if (hasFailed) pipeline.send({ text: 'rollback to savepoint attempt' })
    pipeline.send({ text: 'release savepoint attempt' })
    if (hasFailed) return result
    const { stale, faults } = result
    for (const row of due) {
      if (faults.has(row)) continue
      row.outcome = 'written'
      if (row.claim !== undefined) row.claim.isSpent = true
    }
    for (const [row, fault] of faults) blame(commit, sink, row, fault)
    if (faults.size < due.length) failures?.succeeded()
    tally.add(sink.name, { written: due.length - faults.size - stale, stale })
  }
  tally.add(sink.name, { duplicate: rows.length - due.length })
  return undefined
}

function isTangled(rows: Row[], due: Row[], faults: Map<Row, Fault>): boolean {
  if (due.length === rows.length || faults.size === 0) return false
  const claims = new Set(faults.keys().map(({ claim }) => claim))
  return rows.some((row) => row.claim !== undefined && claims.has(row.claim) && !faults.has(row))
}

function blame({ rejected, tally, terms }: Commit, sink: PostgresSink, row: Row, fault: Fault): void {
  const { origin, rerun } = row
  if (origin === undefined) throw untraced(fault)
  const waiting = waitingOf(sink, row, fault)
  row.outcome = { ...origin, step: sink.name, rerun, isRejected: true, waiting, ...fault }
  rejected.push(row.outcome)
  tally.add(sink.name, { [waiting ? 'waiting' : 'dead']: 1 })
  if (rejected.length % VET_EVERY === 0) terms.vet(rejected)
}
