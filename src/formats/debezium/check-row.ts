import type { StandardSchemaV1 } from '@standard-schema/spec'
import { getOwn, setOwn } from '../own-property.ts'
import { isRecord } from '../print-json.ts'
import { mismatch, validate } from '../validate.ts'
import { partsOf } from './schema-parts.ts'

type Row = Record<string, unknown>

/** Checks a row that lacks the `absent` columns. They stay absent, whatever default the schema has. */
export function checkUpdated(schema: StandardSchemaV1, row: Row, absent: string[]): unknown {
  const result = validate(schema, row)
  if (result.issues) {
    const others = result.issues.filter((issue) => !absent.includes(columnOf(issue)))
    if (others.length > 0) throw mismatch(others)
    return fittingColumns(schema, row, absent) ?? fail(result.issues, 'an update may leave it out')
  }
  if (isRecord(result.value)) for (const name of absent) delete result.value[name]
  return result.value
}

/** Checks an old row. Postgres sends only its key by default, and Debezium fills the rest with blanks. */
export function checkOld(schema: StandardSchemaV1, row: Row, absent: string[]): unknown {
  const columns = fittingColumns(schema, row, absent)
  if (columns) return columns
  const result = validate(schema, row)
  return result.issues ? fail(result.issues, 'an old row may hold only its key') : result.value
}

/** The columns that pass their own part of the schema, if it has parts. */
function fittingColumns(schema: StandardSchemaV1, row: Row, absent: string[]): Row | undefined {
  const parts = partsOf(schema)
  if (!parts) return undefined
  const columns: Row = {}
  for (const name of Object.keys({ ...parts.named, ...row })) {
    const part = Object.hasOwn(parts.named, name) ? parts.named[name]! : parts.rest
    if (part === 'dropped' || absent.includes(name)) continue
    const value = getOwn(row, name)
    const result: StandardSchemaV1.Result<unknown> = part === 'kept' ? { value } : validate(part, value)
    if (!result.issues && result.value !== undefined) setOwn(columns, name, result.value)
  }
  return columns
}

function columnOf({ path }: StandardSchemaV1.Issue): string {
  const first = path?.[0] ?? ''
  return String(typeof first === 'object' ? first.key : first)
}

function fail(issues: readonly StandardSchemaV1.Issue[], reason: string): never {
  const error = mismatch(issues)
  error.message += `. Let the schema accept that: ${reason}.`
  throw error
}
