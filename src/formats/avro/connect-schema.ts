import type avsc from 'avsc'
import type { ConnectSchema } from '../connect-schema.ts'
import { branchesOf } from './compile.ts'
import { type AvroType, attributesOf } from './schema.ts'

/** What Kafka Connect's Avro converter noted of a type. Parts are worked out when asked for, as types may recur. */
export function connectSchemaOf(declared: AvroType, field?: string): ConnectSchema {
  const type = branchesOf(declared).find(({ typeName }) => typeName !== 'null') ?? declared
  const attributes = attributesOf(type)
  const { fields, itemsType } = type as Partial<avsc.types.RecordType & avsc.types.ArrayType>
  return {
    field,
    type: attributes.logicalType ?? type.typeName,
    name: attributes['connect.name'] ?? type.name,
    parameters: attributes['connect.parameters'],
    get fields() {
      return fields?.map((each) => connectSchemaOf(each.type, each.name))
    },
    get items() {
      return itemsType && connectSchemaOf(itemsType)
    },
  }
}
