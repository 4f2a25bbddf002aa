import { MillraceError } from '../error.ts'
import { requireCallback, requireOptions } from './argument.ts'
import { type Duration, durationMs } from './duration.ts'
import type { Place } from './place.ts'
import { type KeyContext, output, type Processor } from './process/processor.ts'
import { addProcess, type UntypedProcessor } from './process/step.ts'
import { addMap } from './stateless.ts'
import type { Stream } from './stream.ts'

export interface MatchOptions<L, R> {
  /** How far apart in event time a record of the other stream may be, before or after. */
  within: Duration
  /** Whether these are all that the record waits for. Without it, the first is. */
  complete?: (left: L, rights: R[]) => boolean
  /** How much longer to wait for records that come out of order: `'10m'` unless given. */
  grace?: Duration
}

/** A record with those of the other stream that it has collected, in the order of their arrival. */
export interface Match<L, R> {
  left: L
  rights: R[]
}

/** Every record of both streams ends in exactly one of these. */
export interface Matches<K, L, R> {
  matched: Stream<K, Match<L, R>>
  timedOut: Stream<K, Match<L, R>>
  unmatched: Stream<K, R>
}

interface Timed {
  value: unknown
  time: number
}

interface Open {
  left: Timed | null
  rights: Timed[]
}

type Arrival = [isLeft: boolean, value: unknown]
type Context = KeyContext<unknown, Open, typeof OUTPUTS, unknown>

const OUTPUTS = {
  matched: output<Match<unknown, unknown>>(),
  timedOut: output<Match<unknown, unknown>>(),
  unmatched: output<unknown>(),
}

/** A processor whose state is what each key has open, with one timer for the next of those to give up. */
export function addMatch(
  left: Place,
  right: Place,
  name: string,
  options: MatchOptions<unknown, unknown>,
): [string, Place][] {
  requireOptions(options, ['within', 'complete', 'grace'], `match ${name}`)
  const { complete = (_, rights) => rights.length > 0 } = options
  requireCallback(complete, `the complete of ${name}`)
  const withinMs = durationMs(options.within, `the within of ${name}`)
  const delayMs = Math.max(left.traits.delayMs, right.traits.delayMs)
  const waitMs = withinMs + durationMs(options.grace ?? '10m', `the grace of ${name}`, 0) + delayMs + 1
  const isNear = (first: Timed) => (other: Timed) => Math.abs(other.time - first.time) <= withinMs
  const matchOf = (first: Timed, rights: Timed[]): Match<unknown, unknown> => ({
    left: first.value,
    rights: rights.filter(isNear(first)).map(({ value }) => value),
  })
  const close = (state: Open): void => {
    const isTaken = isNear(state.left!)
    Object.assign(state, { left: null, rights: state.rights.filter((each) => !isTaken(each)) })
  }
  const timeOut = ({ state, time, emit }: Context): void => {
    if (state.left === null || time < state.left.time + waitMs) return
    emit.timedOut(matchOf(state.left, state.rights))
    close(state)
  }
  const strays = ({ left, rights }: Open): Timed[] => rights.filter((each) => !left || !isNear(left)(each))
  const wait = ({ state, setTimer, cancelTimer, clearState }: Context): void => {
    const oldest = strays(state).reduce(
      (time, each) => Math.min(time, each.time),
      state.left?.time ?? Infinity,
    )
    if (oldest < Infinity) {
      setTimer('', oldest + waitMs)
    } else {
      cancelTimer('')
      clearState()
    }
  }
  const processor: Processor<unknown, Arrival, Open, typeof OUTPUTS, unknown> = {
    state: { initial: () => ({ left: null, rights: [] }) },
    outputs: OUTPUTS,
    onRecord([isLeft, value], context) {
      const { state, time, emit } = context
      // Its timer fires only after the record that moves time.
      if (isLeft) timeOut(context)
      if (isLeft && state.left !== null) {
        throw new MillraceError(
          'MATCH_OPEN',
          `${name} already has a record waiting under this key: put dedupe before it`,
        )
      }
      if (isLeft) state.left = { value, time }
      else state.rights.push({ value, time })
      const match = state.left && matchOf(state.left, state.rights)
      if (match && complete(match.left, match.rights)) {
        emit.matched(match)
        close(state)
      }
      wait(context)
    },
    onTimer(_, context) {
      const { state, time, emit } = context
      timeOut(context)
      const expired = new Set(strays(state).filter((each) => each.time + waitMs <= time))
      for (const { value } of expired) emit.unmatched(value)
      state.rights = state.rights.filter((each) => !expired.has(each))
      wait(context)
    },
  }
  const side = (place: Place, isLeft: boolean): Place =>
    addMap(place, 'mapValues', (value: unknown) => (value === null ? null : [isLeft, value]))
  return addProcess(
    side(left, true).merge(side(right, false)),
    name,
    processor as unknown as UntypedProcessor,
    waitMs,
  )
}
