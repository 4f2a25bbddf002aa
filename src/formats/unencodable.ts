import { MillraceError } from '../error.ts'

/** A value that a format cannot hold exactly. Encoders add to its path as it passes up through them. */
export class Unencodable extends MillraceError {
  readonly #reason: string
  #path: string[] = []

  constructor(reason: string) {
    super('UNENCODABLE', `The value cannot be encoded: ${reason}.`)
    this.#reason = reason
  }

  /** Notes that `error`, if it is of this class, arose inside the field or item `name`. */
  static inside(name: string | number, error: unknown): unknown {
    if (!(error instanceof Unencodable && #path in error)) return error
    error.#path = [String(name).slice(0, 100), ...error.#path.slice(0, 9)]
    error.message = `The value cannot be encoded at ${error.#path.join('.')}: ${error.#reason}.`
    return error
  }
}

/** The error for a value of the wrong type. It names the type only, since payloads stay out of logs. */
export function expected(wanted: string, value: unknown): Unencodable {
  return new Unencodable(`${wanted} is needed, and it is ${kindOf(value)}`)
}

/** The error for a property of `object` that its schema has no field for, if there is one. */
export function unknownField(object: Record<string, unknown>, known: ReadonlySet<string>): unknown {
  const name = Object.keys(object).find((key) => !known.has(key) && object[key] !== undefined)
  return name === undefined
    ? undefined
    : Unencodable.inside(name, new Unencodable('the schema has no such field'))
}

function kindOf(value: unknown): string {
  if (value === null || value === undefined) return String(value)
  if (typeof value === 'number' && !Number.isFinite(value)) return String(value)
  return `of type ${typeof value === 'object' ? Object.prototype.toString.call(value).slice(8, -1) : typeof value}`
}
