import type { StandardSchemaV1 } from '@standard-schema/spec'

/** What Zod 4 documents of a schema for libraries that build on it. */
interface ZodInternals {
  _zod?: { def: { type: string; shape: object; catchall?: unknown } }
}

/**
 * The only fields of an object that can affect the schema's result, where that is known. Standard Schema has no
 * word for this. A plain Zod object drops all other fields before any of its refinements runs.
 */
export function fieldsRead(schema: StandardSchemaV1): ReadonlySet<string> | undefined {
  const definition = (schema as ZodInternals)._zod?.def
  if (definition?.type !== 'object' || definition.catchall !== undefined) return undefined
  return new Set(Object.keys(definition.shape))
}
