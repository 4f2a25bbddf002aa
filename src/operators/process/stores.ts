import type { ProcessorStore } from '../../dsl/process/step.ts'
import type * as Handles from '../../dsl/process/stores.ts'
import { MillraceError } from '../../error.ts'
import { keyText } from '../../state/key.ts'
import {
  afterPrefix,
  keyOf,
  keyPart,
  readTimePart,
  TIME_PART_LENGTH,
  timePart,
} from '../../state/key-parts.ts'
import type { Store } from '../../state/store.ts'
import { type Context, LATE } from '../context.ts'
import { Timers } from '../timers.ts'
import { VersionedStore } from '../versioned-store.ts'

/** Gives the time by which the running unit is judged. */
type Seen = () => number

/** What a processor's callbacks get for a store that it has declared. */
export function openStore(declared: ProcessorStore, context: Context, seen: Seen): object {
  switch (declared.kind) {
    case 'key-value':
      return keyValues(context.store(declared.name))
    case 'window':
      return windows(expiring(declared, context))
    case 'session':
      return sessions(expiring(declared, context))
    case 'versioned':
      return versions(declared, context, seen)
  }
}

function keyValues(store: Store): Handles.KeyValueStore<unknown, unknown> {
  const scan = (from: string, to: string | undefined) =>
    store.keys(from, to).map((id): [unknown, unknown] => [keyOf(id), store.get(id)])
  return {
    get: (key) => store.get(keyText(key)) ?? undefined,
    put: (key, value) => store.put(keyText(key), present(value)),
    delete: (key) => store.put(keyText(key), null),
    range: (from, to) =>
      scan(from === undefined ? '' : keyText(from), to === undefined ? undefined : keyText(to)),
    prefix(prefix: unknown) {
      const whole = keyText(prefix)
      // Only plain text is stored without a mark of its end.
      const start = whole === prefix ? whole : whole.slice(0, Array.isArray(prefix) ? -1 : -2)
      return scan(start, afterPrefix(start))
    },
  }
}

/** A store whose keys are a user's key, then a time, and perhaps more. */
interface Expiring {
  store: Store
  put(id: string, time: number, value: unknown): void
}

function expiring({ name, keepMs }: ProcessorStore, context: Context): Expiring {
  const store = context.store(name)
  const expiry: Timers = new Timers(context, `${name}:expiry`, 'event', ({ id }) => store.put(id, null))
  return {
    store,
    put(id, time, value) {
      const isNew = !store.has(id)
      store.put(id, present(value))
      if (isNew) expiry.set(time + keepMs, id, true)
    },
  }
}

function windows({ store, put }: Expiring): Handles.WindowStore<unknown, unknown> {
  const idOf = (key: unknown, time: number): string => keyPart(key) + timePart(time)
  return {
    get: (key, time) => store.get(idOf(key, time)) ?? undefined,
    put: (key, time, value) => put(idOf(key, time), time, value),
    delete: (key, time) => store.put(idOf(key, time), null),
    range: (key, from = -Infinity, to = Infinity) =>
      store.keys(idOf(key, from), idOf(key, to)).map((id) => [timeFromEnd(id, 1), store.get(id)]),
  }
}

function sessions({ store, put }: Expiring): Handles.SessionStore<unknown, unknown> {
  const idOf = (key: unknown, { start, end }: Handles.Session): string =>
    keyPart(key) + timePart(end) + timePart(start)
  return {
    put: (key, session, value) => put(idOf(key, session), session.end, value),
    delete: (key, session) => store.put(idOf(key, session), null),
    touching: (key, from = -Infinity, to = Infinity) =>
      store
        .keys(keyPart(key) + timePart(from), afterPrefix(keyPart(key)))
        .filter((id) => timeFromEnd(id, 1) <= to)
        .map((id) => [{ start: timeFromEnd(id, 1), end: timeFromEnd(id, 2) }, store.get(id)]),
  }
}

function versions(
  { name, keepMs }: ProcessorStore,
  context: Context,
  seen: Seen,
): Handles.VersionedStore<unknown, unknown> {
  const store = new VersionedStore(context, name, keepMs)
  const tooOld = (time: number): MillraceError =>
    new MillraceError(
      LATE,
      `store ${name} keeps ${keepMs} ms before ${seen()}, and ${time} is older: raise its keep`,
    )
  const put = (key: unknown, value: unknown, time: number): void => {
    timePart(time)
    if (store.put(keyText(key), value, time, seen()) === 'late') throw tooOld(time)
  }
  return {
    get(key, asOf) {
      const value = asOf === undefined ? store.get(keyText(key)) : store.asOf(keyText(key), asOf, seen())
      if (value === undefined) throw tooOld(asOf!)
      return value === null ? undefined : { value, time: store.lastTime }
    },
    put: (key, value, time) => put(key, present(value), time),
    delete: (key, time) => put(key, null, time),
  }
}

function timeFromEnd(id: string, parts: number): number {
  return readTimePart(id, id.length - parts * TIME_PART_LENGTH)
}

function present(value: unknown): unknown {
  if (value !== null && value !== undefined) return value
  throw new MillraceError('STATE_VALUE_MISSING', `a store cannot hold ${value}: use delete`)
}
