import { inspect } from 'node:util'

const BRAND = Symbol.for('millrace.error')

/** An error with a stable `code`. Its message names what it is about and says what to do. */
export class MillraceError extends Error {
  override readonly name: string = 'MillraceError'
  readonly code: string

  constructor(code: string, message: string, options?: ErrorOptions) {
    super(message, options)
    this.code = code
  }

  get [BRAND](): true {
    return true
  }

  /** A topology's module may load its own copy of this package, as every CommonJS module does. Its errors count too. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    if (!(value instanceof Error && BRAND in value)) return false
    for (let type = value.constructor; type !== null; type = Object.getPrototypeOf(type)) {
      // biome-ignore lint/complexity/noThisInStatic: it is the subclass that was asked about
      if (type.name === this.name) return true
    }
    return false
  }
}

/** A server could not be reached, or is not ready yet. This is waited for, at the start too. */
export class Unreachable extends MillraceError {}

/** Trouble that is no record's fault. Thrown from a step, it pauses the task and makes no dead letter. */
export class Trouble extends MillraceError {}

/** Thrown from a format that must first fetch something. The record runs again once `ready` resolves. */
export class NotReady extends Trouble {
  /** A rejection is met as if the format had thrown it as `Trouble`. */
  readonly ready: Promise<unknown>

  constructor(message: string, ready: Promise<unknown>) {
    super('NOT_READY', message)
    this.ready = ready
  }
}

/** Going on would lose or miscount records. The task stops until an operator decides. */
export class Halt extends MillraceError {}

/** The text of whatever was thrown. */
export function messageOf(error: unknown): string {
  if (typeof error === 'string') return error
  // Unlike `String`, this shows an object's fields, and takes one that has no prototype.
  if (!(error instanceof Error)) return inspect(error, { breakLength: Number.POSITIVE_INFINITY })
  return messageOf(error.message || error.name)
}
