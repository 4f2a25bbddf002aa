import { MillraceError } from '../error.ts'
import { isDecimal } from '../formats/decimal.ts'
import { isInstant } from '../formats/instant.ts'

const MAX_DEPTH = 100
/** The most properties that msgpackr writes as a plain map. */
const MAX_MAP_FIELDS = 0xffff
const LEAVES: unknown[] = [Date.prototype, Uint8Array.prototype, Buffer.prototype]

export function isPlainObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && Object.getPrototypeOf(value) === Object.prototype
}

/**
 * Throws for whatever would not come back from its bytes as it went in. As in JSON, -0 becomes 0, an array is
 * only its items, and properties named by symbols are not data.
 * Returns whether the value is plain: it has no `Map` and no huge object, so its objects can be written as maps.
 */
export function checkValue(value: unknown, depth = 0): boolean {
  if (typeof value === 'number') return true
  if (typeof value === 'object') {
    if (depth === MAX_DEPTH) throw unstorable(`a cycle, or more than ${MAX_DEPTH} levels of nesting`)
    if (value === null) return true
    return isPlainObject(value) ? checkFields(value, depth + 1) : checkInstance(value, depth + 1)
  }
  if (typeof value === 'string' && !value.isWellFormed())
    throw unstorable('text with half of a surrogate pair')
  if (typeof value === 'function' || typeof value === 'symbol') throw unstorable(`a ${typeof value}`)
  return true
}

/** Saves checking the names of every value of the usual shape again. */
const soundNames: string[] = []

function checkFields(value: object, depth: number): boolean {
  let isPlain = true
  let count = 0
  for (const name in value) {
    if (soundNames[count & 63] !== name) {
      if (name === '__proto__' || !name.isWellFormed())
        throw unstorable(`a property named ${JSON.stringify(name)}`)
      soundNames[count & 63] = name
    }
    count++
    if (!checkValue((value as Record<string, unknown>)[name], depth)) isPlain = false
  }
  return isPlain && count <= MAX_MAP_FIELDS
}

function checkItems(items: Iterable<unknown>, depth: number): boolean {
  let isPlain = true
  for (const item of items) if (!checkValue(item, depth)) isPlain = false
  return isPlain
}

function checkInstance(value: object, depth: number): boolean {
  const prototype: unknown = Object.getPrototypeOf(value)
  if (prototype === Array.prototype || prototype === Set.prototype)
    return checkItems(value as unknown[], depth)
  if (prototype === Map.prototype) {
    for (const [key, item] of value as Map<unknown, unknown>) {
      checkValue(key, depth)
      checkValue(item, depth)
    }
    return false
  }
  if (LEAVES.includes(prototype) || isDecimal(value) || isInstant(value)) return true
  if (prototype === null) throw unstorable('an object with no prototype, which would come back with one')
  throw unstorable(`an instance of ${value.constructor?.name}`)
}

function unstorable(what: string): MillraceError {
  return new MillraceError(
    'STATE_UNSTORABLE',
    `state cannot hold ${what}: use primitives, plain objects, arrays, Map, Set, Date, Instant, Decimal and bytes`,
  )
}
