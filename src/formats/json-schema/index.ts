import type { StandardSchemaV1 } from '@standard-schema/spec'
import { AdaptiveParser } from '../fast-json/adaptive-parser.ts'
import { parseJson } from '../parse-json.ts'
import { printJson } from '../print-json.ts'
import type { Dialect } from '../registry/dialect.ts'
import {
  type RegistryFormatFunction,
  type RegistryFormatOptions,
  registryFormat,
} from '../registry/registry-format.ts'
import { conformance } from './conformance.ts'
import { connectSchemaOf, type JsonSchema } from './connect-schema.ts'

export type { RegistryOptions } from '../registry/connection.ts'
export type { RegistryFormatOptions as JsonSchemaOptions }

const dialect: Dialect = {
  name: 'jsonSchema',
  type: 'JSON',
  compile(source) {
    const text = Buffer.from(source.text)
    const schema = parseJson(text, 0, text.length) as JsonSchema
    const parser = new AdaptiveParser()
    return {
      connect: connectSchemaOf(schema, schema),
      read: (bytes, start, end) => parser.parse(bytes, start, end),
      writer(header) {
        const check = conformance(source)
        return (value) => {
          const json = printJson(value)
          check(json)
          const bytes = Buffer.allocUnsafe(header.length + Buffer.byteLength(json))
          bytes.set(header)
          bytes.write(json, header.length)
          return bytes
        }
      },
    }
  },
}

/**
 * JSON in Confluent's wire format, with numbers as exact as in `json()`. What is written must follow its JSON Schema.
 *
 * @example t.stream('orders', { value: jsonSchema(Order) })
 */
export const jsonSchema = ((validator?: StandardSchemaV1, options?: RegistryFormatOptions) =>
  registryFormat(dialect, validator, options)) as RegistryFormatFunction<RegistryFormatOptions>
