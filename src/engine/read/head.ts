import { Halt, MillraceError, Trouble } from '../../error.ts'
import type { Forward } from '../../operators/context.ts'
import { BEFORE_TIME } from '../../operators/trace.ts'
import type { StageInput } from '../../plan/stages.ts'
import { Input, type InputHost } from '../input.ts'
import type { InputRecord, ReadRequest } from '../ports/log.ts'

/** How each record of an input has ended. One that is `filtered` had no effect on state or output. */
export interface Outcomes {
  processed: number
  filtered: number
  late: number
  dead: number
  /** It waits behind a dead letter of its key. */
  held: number
}

export function noOutcomes(): Outcomes {
  return { processed: 0, filtered: 0, late: 0, dead: 0, held: 0 }
}

/** The offsets of records that fail unrun. */
export type Skips = readonly number[] | undefined

/** The next record of one of a task's inputs, decoded, since its time decides when it is taken. */
export abstract class Head {
  readonly of: StageInput
  readonly request: ReadRequest
  readonly input: Input
  forward: Forward = () => {}
  outcomes: Outcomes = noOutcomes()
  /** How many more records its rate lets through. */
  quota = Infinity
  record: InputRecord | undefined
  key: unknown
  /** `undefined` for a record that is passed over. */
  value: unknown
  time = 0
  /** What to take from `time` to compare it with that of another input. */
  skew = 0
  /** The time of the source partition that it came from, if that is another task's. */
  seen: number = BEFORE_TIME
  /** Whether the record moves the time of the task's own sources. */
  movesTime = false
  /** Set if it could not be decoded. */
  failure: { step: string; error: unknown } | undefined
  protected step = ''
  #skips: Skips
  #isDecoded = false

  constructor(of: StageInput, request: ReadRequest, skips: Skips, host: InputHost) {
    this.of = of
    this.#skips = skips
    this.request = request
    this.input = new Input(request, of.source?.lossy, host)
  }

  /** Whether the other inputs must wait for more from this one, even if its topic has no more yet. */
  get isLoading(): boolean {
    return false
  }

  /** Returns whether there is a record. */
  load(): boolean {
    if (this.#isDecoded) return true
    this.record ??= this.nextRecord()
    if (this.record === undefined) return false
    try {
      if (this.#skips?.includes(this.record.offset)) this.#skip(this.record)
      this.decode(this.record)
    } catch (error) {
      if (error instanceof Trouble || error instanceof Halt) throw error
      this.failure = { step: this.step, error }
      this.time = BEFORE_TIME
    }
    this.#isDecoded = true
    return true
  }

  /** Takes in what the record says of its writer's time. Returns whether timers must have their turn first. */
  tellsTime(): boolean {
    return false
  }

  /** Has the record decoded anew, since a callback may have changed it. */
  reload(): void {
    this.#isDecoded = false
  }

  /** As `borrow`, for a replay, which runs a record even if it was skipped. */
  borrowUnskipped(record: InputRecord, use: () => void): void {
    const skips = this.#skips
    this.#skips = undefined
    try {
      this.borrow(record, use)
    } finally {
      this.#skips = skips
    }
  }

  /** Loads a record that is not the input's for as long as `use` runs. Only while it has none of its own. */
  borrow(record: InputRecord, use: () => void): void {
    this.record = record
    try {
      this.load()
      use()
    } finally {
      this.#clear()
    }
  }

  pass(): void {
    this.input.offset = this.record!.offset + 1
    this.#clear()
  }

  /** A source's record is not even decoded, as its format may be what fails. A repartition's tells of time. */
  #skip(record: InputRecord): never {
    if (this.of.repartition) this.decode(record)
    this.step = 'skip'
    throw new MillraceError('SKIPPED', 'an operator has skipped it with `millrace skip`')
  }

  #clear(): void {
    this.record = this.failure = undefined
    this.#isDecoded = false
  }

  protected nextRecord(): InputRecord | undefined {
    return this.input.next()
  }

  protected abstract decode(record: InputRecord): void
}
