import type { StandardSchemaV1 } from '@standard-schema/spec'
import type { Dialect } from '../registry/dialect.ts'
import {
  type RegistryFormatFunction,
  type RegistryFormatOptions,
  registryFormat,
} from '../registry/registry-format.ts'
import { compileCodec } from './compile.ts'
import { connectSchemaOf } from './connect-schema.ts'
import { Input, invalidAvro } from './input.ts'
import { Output } from './output.ts'
import { parseSchema } from './schema.ts'

export type { RegistryOptions } from '../registry/connection.ts'
export type { RegistryFormatOptions as AvroOptions }

const dialect: Dialect = {
  name: 'avro',
  type: 'AVRO',
  compile(source) {
    const type = parseSchema(source)
    const codec = compileCodec(type)
    const input = new Input()
    return {
      connect: connectSchemaOf(type),
      read(bytes, start, end) {
        input.open(bytes, start, end)
        try {
          const value = codec.read(input)
          if (input.at !== end) throw invalidAvro('bytes are left over')
          return value
        } finally {
          input.close()
        }
      },
      writer(header) {
        const output = new Output()
        return (value) => {
          output.open(header)
          codec.write(output, value)
          return output.close()
        }
      },
    }
  },
}

/**
 * Avro in Confluent's wire format. Each record is read with the schema that wrote it, fetched from the registry.
 *
 * @example t.stream('orders', { value: avro(Order) })
 */
export const avro = ((validator?: StandardSchemaV1, options?: RegistryFormatOptions) =>
  registryFormat(dialect, validator, options)) as RegistryFormatFunction<RegistryFormatOptions>
