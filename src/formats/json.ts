import type { StandardSchemaV1 } from '@standard-schema/spec'
import { MillraceError } from '../error.ts'
import { AdaptiveParser } from './fast-json/adaptive-parser.ts'
import { fieldsRead } from './fields-read.ts'
import type { Format } from './format.ts'
import { NULL_PAYLOAD } from './nullable.ts'
import { printJson } from './print-json.ts'
import { checker } from './validate.ts'

/**
 * JSON, taken to be a `T` without a check. No number is rounded: an integer outside the safe range is a
 * `bigint`, and any other number that a double would change is a `Decimal`.
 */
export function json<T = unknown>(): Format<T>
/**
 * JSON, checked by any Standard Schema validator. A record that fails the check is a dead letter.
 *
 * @example json(z.object({ status: z.string(), cents: z.number() }))
 */
export function json<Schema extends StandardSchemaV1>(
  schema: Schema,
): Format<StandardSchemaV1.InferOutput<Schema>>
export function json(schema?: StandardSchemaV1): Format<unknown> {
  const check = checker(schema, 'json')
  // A schema's shape may name schemas that are declared later, so it is read only once records flow.
  const parser = new AdaptiveParser(() => schema && fieldsRead(schema))
  return {
    name: 'json',
    nullable: false,
    schema,
    decode(bytes, start, end) {
      const value = parser.parse(bytes, start, end)
      if (value === null) {
        throw new MillraceError(
          NULL_PAYLOAD,
          'The payload is JSON null, which is not a tombstone. Use nullable(json(…)) to accept it.',
        )
      }
      return check(value)
    },
    encoder: () => printJson,
  }
}
