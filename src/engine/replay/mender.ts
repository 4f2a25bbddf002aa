import { MillraceError } from '../../error.ts'
import type { OpenBatch } from '../open-batch.ts'
import { recordOrigin } from '../origin.ts'
import type { Cause, Replay } from '../ports/ledger.ts'
import type { SourceRecord } from '../ports/sink.ts'
import type { Head, Outcomes } from '../read/head.ts'
import type { TaskContext } from '../task-context.ts'
import type { Units } from '../units.ts'
import type { KeyHolder } from './key-holder.ts'
import type { Replayer } from './replayer.ts'
import { storedRecord } from './stored-record.ts'

/** What a task has to mend as it opens. */
export interface Repairs {
  replays: Replay[]
  /** Records whose rows Postgres has rejected, by `placeOf`. Where keys are held, they count as having thrown. */
  condemned: ReadonlyMap<string, Cause>
}

export interface MenderHost {
  context: TaskContext
  units: Units
  batch: OpenBatch
  heads: readonly Head[]
  replayer: Replayer
  holder: KeyHolder | undefined
}

type Place = Pick<SourceRecord, 'topic' | 'offset'>

export function placeOf({ topic, offset }: Place): string {
  return `${topic}@${offset}`
}

/** Runs a task's replays, and then the records that waited behind them, before the task reads any input. */
export class Mender {
  /** How many such units it has run. */
  done = 0
  readonly #host: MenderHost
  /** The next is last. */
  readonly #replays: Replay[]
  readonly #condemned: Repairs['condemned']

  constructor(host: MenderHost, { replays, condemned }: Repairs) {
    this.#host = host
    this.#replays = replays.toReversed()
    this.#condemned = condemned
  }

  get hasReplays(): boolean {
    return this.#replays.length > 0
  }

  get mayHaveWork(): boolean {
    return this.hasReplays || this.#host.holder?.mayHaveReleased === true
  }

  /** Runs the next unit, and returns whether there was one. */
  advance(): boolean {
    const letter = this.#replays.at(-1)
    if (letter !== undefined) {
      this.#replay(letter)
      this.#replays.pop()
    } else {
      const released = this.#host.holder?.nextReleased()
      if (released === undefined) return false
      this.#runReleased(released)
    }
    this.done++
    return true
  }

  /** Runs an input's record in a stage that holds keys, unless its key is held. */
  take(head: Head, holder: KeyHolder): keyof Outcomes {
    const { units } = this.#host
    const origin = (): SourceRecord => recordOrigin(head.request, head.record!)
    if (!holder.holds(head.record!)) return this.#runHolding(origin, () => units.run(head))
    holder.add(origin())
    units.keep(undefined)
    return 'held'
  }

  /** One that throws again keeps its dead letter. A step that refuses it makes a new one. */
  #replay(letter: Replay): void {
    const { units, batch, context, replayer, holder } = this.#host
    const { id, firstId, topic, topicId, partition, offset, timestamp, key, value, headers, holdsKey } =
      letter
    context.running = letter
    const replay = (): void => {
      if (!letter.isDiscarded) this.#throwIfCondemned(letter)
      const obstacle = letter.isDiscarded ? undefined : replayer.replay(letter)
      if (holdsKey && obstacle === undefined) holder?.release(letter)
      batch.addReplayed({ id, obstacle })
    }
    if (units.attempt(replay, undefined) === undefined)
      batch.addReplayed({ id, failure: context.refusals.pop() })
    const again = {
      replayOf: firstId,
      waitsUntil: letter.waitsUntil,
      mayHold: holdsKey && holder !== undefined,
    }
    units.keep({ topic, topicId, partition, offset, timestamp, key, value, headers, ...again })
  }

  #runReleased(record: SourceRecord): void {
    const { units, heads, holder } = this.#host
    const head = heads.find(({ of }) => of.topic === record.topic)
    const run = (): void => {
      if (head === undefined)
        throw new MillraceError('TOPIC_UNKNOWN', `the topology no longer reads ${record.topic}`)
      head.borrow(storedRecord(record), () => units.run(head))
    }
    this.#runHolding(
      () => record,
      run,
      () => holder!.taken(record),
    )
  }

  /** `settle` runs once the unit is sure to be kept. */
  #runHolding(originOf: () => SourceRecord, run: () => void, settle?: () => void): keyof Outcomes {
    const { units, context, holder } = this.#host
    const outcome = units.attempt(() => {
      if (this.#condemned.size > 0) this.#throwIfCondemned(originOf())
      run()
    }, undefined)
    settle?.()
    const origin = units.needsOrigin() ? originOf() : undefined
    if (outcome === undefined) context.refusals[0]!.holdsKey = holder!.block(origin!)
    units.keep(origin && { ...origin, mayHold: origin.key !== null })
    return outcome ?? 'dead'
  }

  #throwIfCondemned(record: Place): void {
    const cause = this.#condemned.get(placeOf(record))
    if (cause === undefined) return
    this.#host.context.step = cause.step
    throw new MillraceError(cause.code, cause.reason)
  }
}
