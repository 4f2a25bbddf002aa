import avsc from 'avsc'
import { parseJson } from '../parse-json.ts'
import { isRecord } from '../print-json.ts'
import type { SchemaSource } from '../registry/client.ts'

/** An Avro type as avsc has checked and linked it. */
export type AvroType = avsc.Type

/** The JSON that a type was declared with. */
export interface Attributes {
  logicalType?: string
  scale?: number
  precision?: number
  fields?: { name: string; default?: unknown }[]
  'connect.name'?: string
  'connect.parameters'?: { scale?: string }
}

const declarations = new WeakMap<AvroType, Attributes>()

/** What avsc does not keep of a type's declaration. */
export function attributesOf(type: AvroType): Attributes {
  return declarations.get(type) ?? {}
}

/** Checks a schema, and links the names in it. */
export function parseSchema({ text, imports }: SchemaSource): AvroType {
  const registry = Object.create(null)
  const copies = new WeakSet<object>()

  function typeHook(schema: unknown, options: object): AvroType | undefined {
    if (!isRecord(schema) || copies.has(schema)) return undefined
    // avsc generates code from names and defaults. It gets no default, and no name that it has not checked.
    const fields = Array.isArray(schema.fields)
      ? schema.fields.map(({ name, type }) => ({ name, type }))
      : undefined
    const copy = { ...schema, fields, aliases: undefined }
    copies.add(copy)
    const type = avsc.Type.forSchema(copy as avsc.Schema, options)
    declarations.set(type, schema)
    return type
  }

  function parse(json: string): AvroType {
    const bytes = Buffer.from(json)
    const options = { registry, typeHook, wrapUnions: true, noAnonymousTypes: true, omitRecordMethods: true }
    return avsc.Type.forSchema(parseJson(bytes, 0, bytes.length) as avsc.Schema, options)
  }

  for (const imported of imports) parse(imported.text)
  return parse(text)
}
