import { MillraceError } from '../error.ts'
import type { Format } from './format.ts'

/** The code of the error that a format throws for a payload that spells out a null. */
export const NULL_PAYLOAD = 'NULL_PAYLOAD'

/**
 * Lets callbacks see a tombstone, and a payload that is JSON `null`, as `null`.
 *
 * @example t.stream('customers', { value: nullable(json(Customer)) })
 */
export function nullable<T>(format: Format<T>): Format<T | null> {
  return {
    name: format.name,
    nullable: true,
    schema: format.schema,
    skipsTombstones: format.skipsTombstones,
    // A null is written as a tombstone, and never reaches an encoder.
    encoder: format.encoder?.bind(format),
    decode(bytes, start, end) {
      try {
        return format.decode(bytes, start, end)
      } catch (error) {
        if (error instanceof MillraceError && error.code === NULL_PAYLOAD) return null
        throw error
      }
    },
  }
}
