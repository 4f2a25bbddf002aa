import { Halt, Unreachable } from '../error.ts'
import { LATE } from '../operators/context.ts'
import { type EarlierFlood, FloodGuard, type Stretch } from '../pressure/flood-guard.ts'
import type { PressureSettings } from '../pressure/settings.ts'
import {
  CatalogChanged,
  type Cause,
  type DeadLetter,
  Fenced,
  Flood,
  ReplayWithdrawn,
  RowRejected,
  RowsCondemned,
  RowsFailed,
} from './ports/ledger.ts'
import { placeOf } from './replay/mender.ts'

/** One rejected row foretells more, so tracing goes on for this many records after it. */
const TRACED_RECORDS = 50_000
const NONE: ReadonlySet<number> = new Set()

/** Whether a failure is mended by starting again at once. */
export function isRoutine(error: unknown): boolean {
  return [Fenced, RowRejected, CatalogChanged, ReplayWithdrawn].some((type) => error instanceof type)
}

/** Whether a failure may be one task's own, and may come again. */
export function isOwnTrouble(error: unknown): boolean {
  return !(isRoutine(error) || error instanceof Unreachable || error instanceof Halt)
}

/** What a task's failures have taught. It outlasts each run of the task. Its offsets are sums over the task's inputs. */
export class Caution {
  /** Rows keep their origin until the batch that passes this offset. */
  traceUntil = 0
  /** The task commits apart from the others until it has passed this offset. */
  apartUntil = 0
  /** The offsets of records whose row has one attempt left. */
  suspects: ReadonlySet<number> = NONE
  #suspectUntil = 0
  /** The records that are to be dead letters in the next batch, as if they had thrown. */
  condemned: ReadonlyMap<string, Cause> = new Map()
  readonly #settings: PressureSettings
  readonly #floods: FloodGuard
  readonly #earlierFlood: (topicId: string) => EarlierFlood | undefined

  constructor(settings: PressureSettings, earlierFlood: (topicId: string) => EarlierFlood | undefined) {
    this.#settings = settings
    this.#floods = new FloodGuard(settings)
    this.#earlierFlood = earlierFlood
  }

  /** Throws `Flood` or `RowsCondemned` unless a batch may be committed with these dead letters. */
  vet(stretch: Stretch, deadLetters: DeadLetter[]): void {
    const rejected = deadLetters.filter(
      ({ mayHold, isRejected, waiting }) => mayHold && isRejected && !waiting,
    )
    if (rejected.length > 0) {
      this.condemned = new Map([
        ...this.condemned,
        ...rejected.map((letter) => [placeOf(letter), letter] as const),
      ])
      throw new RowsCondemned(rejected[0]!)
    }
    const last = deadLetters.findLast(isFault)
    if (last === undefined) return
    const earlier = this.#earlierFlood(last.topicId)
    if (!this.#floods.refuses(stretch, indexesOf(deadLetters), earlier)) return
    const { floodShare, floodCount } = this.#settings
    const message =
      `a flood of dead letters on ${last.topic}/${last.partition}: ${Math.round(100 * floodShare)}% of ${floodCount} ` +
      `records in a row, the last at step "${last.step}" with ${last.code}. Nothing from offset ${stretch.from} on is ` +
      'committed, and millrace.audit has the reason. Mend the cause and restart, or run `millrace resume <module>` ' +
      'to keep them as dead letters'
    throw new Flood(message, last, Math.max(stretch.to, stretch.from + 1, earlier?.offset ?? 0))
  }

  committed(stretch: Stretch, deadLetters: DeadLetter[], hadRejectedRows: boolean): void {
    const earlier = deadLetters[0] && this.#earlierFlood(deadLetters[0].topicId)
    this.#floods.committed(stretch, indexesOf(deadLetters), earlier)
    if (this.condemned.size > 0) this.condemned = new Map()
    if (hadRejectedRows) this.traceUntil = stretch.to + TRACED_RECORDS
    if (stretch.to >= this.#suspectUntil) this.suspects = NONE
  }

  /** For a commit that failed, and would have reached `offset`. */
  failed(error: unknown, offset: number): void {
    if (error instanceof RowRejected || error instanceof RowsFailed) this.traceUntil = offset + TRACED_RECORDS
    if (error instanceof RowsFailed) {
      this.suspects = this.suspects.union(new Set(error.suspects))
      this.#suspectUntil = Math.max(this.#suspectUntil, offset)
    }
    if (isOwnTrouble(error)) this.apartUntil = Math.max(this.apartUntil, offset)
  }
}

/** A late record and a row that waits for its parent say nothing of the code, and a replay is no news. */
function isFault({ code, replayOf, waiting }: DeadLetter): boolean {
  return code !== LATE && replayOf === undefined && waiting === undefined
}

/** One record may have several rows rejected. */
function indexesOf(deadLetters: DeadLetter[]): number[] {
  return [...new Set(deadLetters.filter(isFault).map(({ index = 0 }) => index))].sort((a, b) => a - b)
}
