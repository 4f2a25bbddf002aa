import { MillraceError } from '../error.ts'
import { MAX_DEPTH } from '../formats/parse-json.ts'
import { isPlainObject } from '../state/value-check.ts'

/** A copy with no U+0000 in any text or property name. */
export function withoutNul(value: unknown, depth = 0): unknown {
  if (typeof value === 'string') return value.replaceAll('\0', '')
  if (depth > MAX_DEPTH)
    throw new MillraceError('VALUE_REFUSED', `a value is circular, or nests deeper than ${MAX_DEPTH} levels`)
  if (Array.isArray(value)) return value.map((item) => withoutNul(item, depth + 1))
  if (!isPlainObject(value)) return value
  return Object.fromEntries(
    Object.entries(value).map(([name, member]) => [withoutNul(name), withoutNul(member, depth + 1)]),
  )
}
