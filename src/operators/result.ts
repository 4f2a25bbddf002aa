import { MillraceError, Trouble } from '../error.ts'

/** Refuses a promise. It is the code's fault and not the record's, so it makes no dead letter. */
export function settled<T>(result: T, step: string): T {
  if (result instanceof Promise) {
    result.catch(() => {})
    throw new Trouble('CALLBACK_ASYNC', `the callback of ${step} returned a promise: it must be synchronous`)
  }
  return result
}

/** Refuses `undefined` too, which is a forgotten `return` more often than a tombstone. */
export function returned<T>(result: T, step: string): T {
  if (result === undefined) {
    throw new MillraceError('CALLBACK_NO_RESULT', `the callback of ${step} returned nothing: return a value`)
  }
  return settled(result, step)
}

export function requireKey(key: unknown, step: string): void {
  if (key === null) throw new MillraceError('KEY_MISSING', `the record has no key, and ${step} needs one`)
}
