import type { ConnectSchema } from '../connect-schema.ts'

/** The parts of a JSON Schema that Kafka Connect's converter writes. */
export interface JsonSchema {
  $ref?: string
  oneOf?: JsonSchema[]
  definitions?: Record<string, JsonSchema>
  type?: string
  title?: string
  properties?: Record<string, JsonSchema>
  items?: JsonSchema
  'connect.type'?: string
  'connect.parameters'?: { scale?: string }
}

/** What the converter noted of `declared`. Parts are worked out when asked for, as schemas may recur. */
export function connectSchemaOf(root: JsonSchema, declared: JsonSchema, field?: string): ConnectSchema {
  const branch = declared.oneOf?.find?.(({ type }) => type !== 'null') ?? declared
  const schema = root.definitions?.[String(branch.$ref).replace('#/definitions/', '')] ?? branch
  return {
    field,
    type: schema['connect.type']?.replace(/^float\d+$/, 'double') ?? schema.type,
    name: schema.title,
    parameters: schema['connect.parameters'],
    get fields() {
      return Object.entries(schema.properties ?? {}).map(([name, each]) => connectSchemaOf(root, each, name))
    },
    get items() {
      return schema.items && connectSchemaOf(root, schema.items)
    },
  }
}
