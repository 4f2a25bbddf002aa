import type { StandardSchemaV1 } from '@standard-schema/spec'
import library from 'protobufjs'
import { MillraceError, messageOf } from '../../error.ts'
import { Allowance } from '../registry/allowance.ts'
import type { SchemaSource } from '../registry/client.ts'
import type { CompiledSchema } from '../registry/dialect.ts'
import {
  type RegistryFormatFunction,
  type RegistryFormatOptions,
  registryFormat,
} from '../registry/registry-format.ts'
import { ExactReader } from './exact-reader.ts'
import { findMessage, readMessageType, writeMessagePath } from './message-path.ts'
import { Messages } from './messages.ts'
import { parseSchema } from './schema.ts'

export type { RegistryOptions } from '../registry/connection.ts'

/** What `protobuf` takes. */
export interface ProtobufOptions extends RegistryFormatOptions {
  /** The message to write, such as `Order` or `shop.Order.Line`: the first in the schema unless given. */
  message?: string
}

function compile(source: SchemaSource, message: string | undefined): CompiledSchema {
  const types = parseSchema(source)
  const allowance = new Allowance()
  const messages = new Messages(allowance)
  return {
    read(bytes, start, end) {
      allowance.reset(end - start)
      try {
        const reader = new ExactReader(bytes, start, end)
        const type = readMessageType(reader, types)
        return messages.mappingOf(type).toPlain(type.decode(reader))
      } catch (error) {
        if (error instanceof MillraceError) throw error
        const cause = messageOf(error)
        throw new MillraceError(
          'INVALID_PROTOBUF',
          `The payload does not follow its Protobuf schema: ${cause}.`,
        )
      }
    },
    writer(header) {
      const { type, path } = findMessage(types, message)
      const mapping = messages.mappingOf(type)
      const start = Buffer.concat([header, writeMessagePath(path)])
      return (value) =>
        type.encode(mapping.fromPlain(value, 0) as object, library.Writer.create().raw(start)).finish()
    },
  }
}

/**
 * Protobuf in Confluent's wire format. Each record is read with the schema that wrote it, fetched from the registry.
 *
 * @example t.stream('orders', { value: protobuf(Order) })
 */
export const protobuf = ((validator?: StandardSchemaV1, { message, ...options }: ProtobufOptions = {}) =>
  registryFormat(
    { name: 'protobuf', type: 'PROTOBUF', compile: (source) => compile(source, message) },
    validator,
    options,
  )) as RegistryFormatFunction<ProtobufOptions>
