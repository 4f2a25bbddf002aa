import { MillraceError } from '../error.ts'
import { Decimal, isDecimal } from '../formats/decimal.ts'

const MAX_DEPTH = 100

let copiedBytes = 0

/**
 * A deep copy that equals what the value's bytes would decode to, so a read is the same from any layer.
 * Throws for whatever would not come back as it went in. The one change is that -0 becomes 0.
 */
export function copyValue(value: unknown): unknown {
  copiedBytes = 0
  return copy(value, 0)
}

/** About how much heap the last copy takes. */
export function lastCopyBytes(): number {
  return copiedBytes
}

function copy(value: unknown, depth: number): unknown {
  copiedBytes += 8
  switch (typeof value) {
    case 'number':
      return value === 0 ? 0 : value
    case 'string':
      return checkedText(value)
    case 'object':
      if (value === null) return null
      if (depth === MAX_DEPTH) throw unstorable(`a cycle, or more than ${MAX_DEPTH} levels of nesting`)
      copiedBytes += 32
      return value.constructor === Object ? copyFields(value, depth + 1) : copyInstance(value, depth + 1)
    case 'bigint':
      copiedBytes += 24
      return value
    case 'boolean':
    case 'undefined':
      return value
    default:
      throw unstorable(`a ${typeof value}`)
  }
}

function checkedText(text: string): string {
  if (!text.isWellFormed()) throw unstorable('text with half of a surrogate pair')
  copiedBytes += 16 + 2 * text.length
  return text
}

function copyFields(value: object, depth: number): object {
  // A spread clones the object's layout at once, which is several times faster than adding each field.
  const fields: Record<string, unknown> = { ...value }
  for (const name in fields) {
    if (name === '__proto__' || !name.isWellFormed())
      throw unstorable(`a property named ${JSON.stringify(name)}`)
    const field = fields[name]
    const copied = copy(field, depth)
    if (copied !== field || field === 0) fields[name] = copied
  }
  return fields
}

function copyInstance(value: object, depth: number): object {
  const prototype: unknown = Object.getPrototypeOf(value)
  if (prototype === Array.prototype) {
    const items = value as unknown[]
    const copied = new Array<unknown>(items.length)
    for (let i = 0; i < items.length; i++) copied[i] = copy(items[i], depth)
    return copied
  }
  if (prototype === Object.prototype || prototype === null) return copyFields(value, depth)
  copiedBytes += 64
  if (prototype === Date.prototype) return new Date((value as Date).getTime())
  if (prototype === Set.prototype) return new Set(copy([...(value as Set<unknown>)], depth - 1) as unknown[])
  if (prototype === Map.prototype) {
    const copied = new Map<unknown, unknown>()
    for (const [key, item] of value as Map<unknown, unknown>) copied.set(copy(key, depth), copy(item, depth))
    copiedBytes += 24 * copied.size
    return copied
  }
  if (value instanceof Uint8Array) {
    copiedBytes += 128 + value.length
    // A pooled Buffer would keep its whole slab alive.
    const own = new Uint8Array(value)
    return Buffer.isBuffer(value) ? Buffer.from(own.buffer) : own
  }
  if (isDecimal(value)) return new Decimal(value)
  throw unstorable(`an instance of ${value.constructor?.name}`)
}

function unstorable(what: string): MillraceError {
  return new MillraceError(
    'STATE_UNSTORABLE',
    `state cannot hold ${what}: use primitives, plain objects, arrays, Map, Set, Date, Decimal and bytes`,
  )
}
