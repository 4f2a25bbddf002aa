import { MillraceError } from '../error.ts'

/** The error for a format that is declared wrongly. */
export function invalidFormat(message: string): MillraceError {
  return new MillraceError('INVALID_FORMAT', message)
}

/** Refuses a misspelt option, which would otherwise leave a default in force. */
export function requireKnownOptions(options: object, known: string[], format: string): void {
  const unknown = Object.keys(options).find((name) => !known.includes(name))
  if (unknown !== undefined)
    throw invalidFormat(`${format}() has no option "${unknown}". It takes ${known.join(', ')}.`)
}
