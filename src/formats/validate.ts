import type { StandardSchemaV1 } from '@standard-schema/spec'
import { MillraceError, Trouble } from '../error.ts'

const ISSUES_SHOWN = 3
const ISSUE_LENGTH = 300

/** Runs a Standard Schema validator and returns its output. */
export function validate<T>(validator: StandardSchemaV1.Props<unknown, T>, value: unknown): T {
  const result = validator.validate(value)
  if ('then' in result) {
    // Nobody awaits it, and a rejection without a handler would end the process.
    result.then(undefined, () => {})
    throw new Trouble(
      'ASYNC_SCHEMA',
      `The ${validator.vendor} schema is asynchronous. Use a synchronous schema, and move slow checks to a later step.`,
    )
  }
  if (result.issues) throw mismatch(result.issues)
  return result.value
}

function mismatch(issues: readonly StandardSchemaV1.Issue[]): MillraceError {
  const shown = issues.slice(0, ISSUES_SHOWN).map(describe)
  if (issues.length > ISSUES_SHOWN) shown.push(`and ${issues.length - ISSUES_SHOWN} more`)
  return new MillraceError('SCHEMA_MISMATCH', `The JSON does not match the schema: ${shown.join('; ')}`)
}

function describe({ path = [], message }: StandardSchemaV1.Issue): string {
  const keys = Array.from(path, (segment) => String(typeof segment === 'object' ? segment.key : segment))
  const text = keys.length > 0 ? `${keys.join('.')}: ${message}` : message
  return text.length > ISSUE_LENGTH ? `${text.slice(0, ISSUE_LENGTH).toWellFormed()}…` : text
}
