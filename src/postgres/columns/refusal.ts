import { isDecimal } from '../../formats/decimal.ts'

/**
 * Why a type does not take a value. The column adds its own name, and makes the error with the stack.
 * A reason never quotes the value: it may be long or secret, and dead letters are grouped by reason.
 */
export class Refusal {
  readonly reason: string

  constructor(reason: string) {
    this.reason = reason
  }
}

/** The refusal of a value that is of the wrong kind altogether. */
export function wrongKind(value: unknown, expected: string): Refusal {
  return new Refusal(`it takes ${expected}, not ${kindOf(value)}`)
}

/** Names what a value is without showing it. */
export function kindOf(value: unknown): string {
  if (value === undefined) return 'undefined'
  if (typeof value === 'number' && !Number.isFinite(value)) return String(value)
  if (typeof value !== 'object' || value === null) return `a ${typeof value}`
  if (Array.isArray(value)) return 'an array'
  if (isDecimal(value)) return value.isFinite() ? 'a Decimal' : String(value)
  const className: unknown = Object.getPrototypeOf(value)?.constructor?.name
  return className && className !== 'Object' ? `an instance of ${className}` : 'an object'
}
