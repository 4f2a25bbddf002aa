import type { StandardSchemaV1 } from '@standard-schema/spec'
import { MillraceError, Trouble } from '../error.ts'

const ISSUES_SHOWN = 3
const ISSUE_LENGTH = 300

type Result = StandardSchemaV1.Result<unknown>

interface ZodRunner {
  _zod?: { run(payload: object, context: object): unknown }
}

/** A function that gives the output of `schema`, or the value itself if there is no schema. */
export function checker(schema: StandardSchemaV1 | undefined, format: string): (value: unknown) => unknown {
  if (schema === undefined) return (value) => value
  const validator = schema?.['~standard']
  if (typeof validator?.validate !== 'function') {
    throw new MillraceError(
      'INVALID_SCHEMA',
      `${format}() takes a Standard Schema validator, such as a Zod, Valibot or ArkType schema, or no argument.`,
    )
  }
  return (value) => {
    const result = settled(schema, validator.validate(value), value)
    if (result.issues) throw mismatch(result.issues)
    return result.value
  }
}

/** Runs a validator, which has to be synchronous. */
export function validate(schema: StandardSchemaV1, value: unknown): Result {
  return settled(schema, schema['~standard'].validate(value), value)
}

function settled(schema: StandardSchemaV1, result: Result | Promise<Result>, value: unknown): Result {
  if (!('then' in result)) return result
  // Nobody awaits it, and a rejection without a handler would end the process.
  result.then(undefined, () => {})
  // Zod also answers with a promise when a transform throws. That is the record's fault, and this throws it.
  const again = (schema as ZodRunner)._zod?.run({ value, issues: [] }, { async: true })
  Promise.resolve(again).catch(() => {})
  const { vendor } = schema['~standard']
  throw new Trouble(
    'ASYNC_SCHEMA',
    `The ${vendor} schema is asynchronous. Use a synchronous schema, and move slow checks to a later step.`,
  )
}

/** The error for a value that failed its check. */
export function mismatch(issues: readonly StandardSchemaV1.Issue[]): MillraceError {
  const shown = issues.slice(0, ISSUES_SHOWN).map(describe)
  if (issues.length > ISSUES_SHOWN) shown.push(`and ${issues.length - ISSUES_SHOWN} more`)
  return new MillraceError('SCHEMA_MISMATCH', `The payload does not match the schema: ${shown.join('; ')}`)
}

function describe({ path = [], message }: StandardSchemaV1.Issue): string {
  const keys = Array.from(path, (segment) => String(typeof segment === 'object' ? segment.key : segment))
  const text = keys.length > 0 ? `${keys.join('.')}: ${message}` : message
  return text.length > ISSUE_LENGTH ? `${text.slice(0, ISSUE_LENGTH).toWellFormed()}…` : text
}
