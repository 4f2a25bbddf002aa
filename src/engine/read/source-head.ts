import type { Source } from '../../dsl/graph.ts'
import { MillraceError } from '../../error.ts'
import { isInstant } from '../../formats/instant.ts'
import type { StageInput } from '../../plan/stages.ts'
import type { InputHost } from '../input.ts'
import type { Clock } from '../ports/clock.ts'
import type { InputRecord, ReadRequest } from '../ports/log.ts'
import { Head, type Skips } from './head.ts'
import { decodeKey, decodeValue, EarlyRecord, ReadAhead } from './read-ahead.ts'

/** The range of a `Date`, which leaves room to add windows and delays. */
const MAX_TIME = 8.64e15

export class SourceHead extends Head {
  readonly #source: Source
  readonly #clock: Clock
  /** There is none before a record that is to be skipped, which no format may see. */
  readonly #ahead: ReadAhead | undefined
  readonly #refusesFuture: boolean
  /** No time up to this one is too far ahead, so most records need no look at the clock. */
  #latest = -Infinity
  /** How long after its event time the last record with a value was written. */
  #writtenAfterMs = 0

  constructor(of: StageInput, request: ReadRequest, skips: Skips, host: InputHost, usesTime: boolean) {
    super(of, request, skips, host)
    this.#source = of.source!
    this.#clock = host.clock
    const mustSkip = skips?.some((offset) => offset >= request.offset)
    this.#ahead = mustSkip ? undefined : new ReadAhead(this.input, this.#source)
    this.#refusesFuture = usesTime && of.isTimed
  }

  protected override nextRecord(): InputRecord | undefined {
    return this.#ahead === undefined ? this.input.next() : this.#ahead.next()
  }

  protected decode(record: InputRecord): void {
    if (record instanceof EarlyRecord && record.isDecoded) {
      record.isDecoded = false
      this.#take(record, record.key, record.value)
      return
    }
    this.step = 'decode key'
    const key = decodeKey(record, this.#source)
    this.step = 'decode value'
    this.#take(record, key, decodeValue(record, this.#source))
  }

  #take(record: InputRecord, key: unknown, value: unknown): void {
    const source = this.#source
    const isPicked = source.time !== undefined && value !== null
    const time = isPicked ? this.#eventTime(value, key) : record.timestamp
    this.key = key
    this.value = record.valueStart < 0 && source.value.skipsTombstones ? undefined : value
    this.time = time
    // A tombstone has only the time of its writing, which in a replay of old events lies far ahead of theirs.
    const isEventTime = isPicked || source.time === undefined
    this.movesTime = (time <= this.#latest || this.#isPresent(time)) && isEventTime && this.of.isTimed
    if (isPicked) this.#writtenAfterMs = record.timestamp - time
    // Else the records behind it would wait until the other inputs had been replayed, and then be late.
    this.skew = isEventTime ? 0 : this.#writtenAfterMs
  }

  #eventTime(value: unknown, key: unknown): number {
    this.step = 'time'
    const picked = this.#source.time!(value, key)
    const time = picked instanceof Date ? picked.getTime() : isInstant(picked) ? picked.epochMs : picked
    if (Number.isInteger(time) && Math.abs(time as number) <= MAX_TIME) return time as number
    throw new MillraceError(
      'TIME_INVALID',
      'time must return whole epoch milliseconds, a valid Date or an Instant',
    )
  }

  #isPresent(time: number): boolean {
    const { maxFutureMs } = this.#source
    const now = this.#clock.now()
    this.#latest = now + maxFutureMs
    if (time <= this.#latest || !this.#refusesFuture) return time <= this.#latest
    this.step = 'time'
    const ahead = `its time, ${time} ms, lies ${Math.round((time - now) / 1000)} s ahead of the worker's clock`
    throw new MillraceError('TIME_IN_FUTURE', `${ahead}, and maxFuture allows ${maxFutureMs / 1000} s`)
  }
}
