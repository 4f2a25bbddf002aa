import { Halt, MillraceError, messageOf } from '../error.ts'
import { checkValue } from './value-check.ts'
import { MAX_VERSION } from './value-codec.ts'

/** Turns a stored value into that of the next version. */
// biome-ignore lint/suspicious/noExplicitAny: only its author knows the type of an earlier version
export type Migration = (old: any) => unknown

/**
 * The version of a store's values, and the way to it from each earlier one. A store starts at version 1.
 *
 * @example { version: 2, migrate: { 2: (old: { cents: number }) => ({ ...old, refunds: 0 }) } }
 */
export interface Versioning {
  version: number
  /** `migrate[n]` turns a value of version `n - 1` into one of version `n`. */
  migrate: Record<number, Migration>
}

/** Throws unless there is a migration to each version after the first, and to no other. */
export function checkVersioning(store: string, { version, migrate }: Versioning): void {
  const invalid = (why: string): MillraceError =>
    new MillraceError('VERSIONING_INVALID', `store ${store} ${why}`)
  if (!Number.isInteger(version) || version < 1 || version > MAX_VERSION)
    throw invalid(`has version ${version}: give a whole number from 1 to ${MAX_VERSION}`)
  const steps = Array.from({ length: version - 1 }, (_, i) => i + 2)
  const stray = Object.keys(migrate ?? {}).find((step) => !steps.includes(Number(step)))
  if (stray !== undefined)
    throw invalid(`is at version ${version}, so migrate[${stray}] is never used: migrate[n] makes version n`)
  const missing = steps.find((step) => typeof migrate?.[step] !== 'function')
  if (missing !== undefined)
    throw invalid(`needs migrate[${missing}], a function from a value of version ${missing - 1} to the next`)
}

/**
 * The versioning of a store that keeps users' values inside its own.
 * `apply` gives a stored value with `step` applied to each of those.
 */
export function versioningOfPart<Stored>(
  { version, migrate }: Versioning,
  apply: (stored: Stored, step: Migration) => Stored,
): Versioning {
  const steps = Object.entries(migrate ?? {}).map(([to, step]) => [
    to,
    (stored: Stored) => apply(stored, (part) => migrated(step, part)),
  ])
  return { version, migrate: Object.fromEntries(steps) }
}

/** Brings a value up from version `from`. A failure is the code's fault and no record's, so it halts. */
export function upgrade(
  store: string,
  { version, migrate }: Versioning,
  old: unknown,
  from: number,
): unknown {
  let value = old
  for (let to = from + 1; to <= version; to++) {
    try {
      value = migrated(migrate[to], value)
      if (to === version) checkValue(value)
    } catch (cause) {
      const failure = `migrate[${to}] of store ${store} failed: ${messageOf(cause)}`
      throw new Halt('STATE_MIGRATION_FAILED', `${failure}. Mend it and deploy again`, { cause })
    }
  }
  return value
}

/** `null` and `undefined` stand for no value in every version. */
function migrated(step: Migration | undefined, old: unknown): unknown {
  if (old === null || old === undefined) return old
  if (step === undefined) throw new Error('it is missing')
  const value = step(old)
  if (value === null || value === undefined) throw new Error('it returned no value')
  if (!(value instanceof Promise)) return value
  value.catch(() => {})
  throw new Error('it returned a promise, and must be synchronous')
}
