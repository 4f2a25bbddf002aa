/** An error with a stable `code`. Its message names what it is about and says what to do. */
export class MillraceError extends Error {
  override readonly name: string = 'MillraceError'
  readonly code: string

  constructor(code: string, message: string, options?: ErrorOptions) {
    super(message, options)
    this.code = code
  }
}

/** A server could not be reached, or is not ready yet. This is waited for, at the start too. */
export class Unreachable extends MillraceError {}

/** Trouble that is no record's fault. Thrown from a step, it pauses the task and makes no dead letter. */
export class Trouble extends MillraceError {}

/** Going on would lose or miscount records. The task stops until an operator decides. */
export class Halt extends MillraceError {}

/** The text of whatever was thrown. */
export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}
