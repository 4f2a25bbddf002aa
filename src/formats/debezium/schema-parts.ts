import type { StandardSchemaV1 } from '@standard-schema/spec'

/** The schemas of an object's fields. Standard Schema has no word for them. */
export interface SchemaParts {
  named: Record<string, StandardSchemaV1>
  /** What becomes of any other field. */
  rest: StandardSchemaV1 | 'kept' | 'dropped'
}

interface ZodObject {
  _zod?: {
    def: {
      type: string
      shape: SchemaParts['named']
      catchall?: StandardSchemaV1
      checks?: { _zod: { def: { check: string } } }[]
    }
  }
}

interface ValibotObject {
  type?: string
  entries?: SchemaParts['named']
  rest?: StandardSchemaV1
  pipe?: { kind: string }[]
}

/** The parts of a Zod or Valibot object, unless it also transforms the whole, which its parts would not do. */
export function partsOf(schema: StandardSchemaV1): SchemaParts | undefined {
  const zod = (schema as ZodObject)._zod?.def
  if (zod) {
    if (zod.type !== 'object' || zod.checks?.some((each) => each._zod.def.check === 'overwrite'))
      return undefined
    return { named: zod.shape, rest: zod.catchall ?? 'dropped' }
  }
  const { type, entries, rest, pipe = [] } = schema as ValibotObject
  if (schema['~standard'].vendor !== 'valibot' || !entries) return undefined
  if (pipe.slice(1).some(({ kind }) => kind !== 'validation' && kind !== 'metadata')) return undefined
  return { named: entries, rest: rest ?? (type === 'loose_object' ? 'kept' : 'dropped') }
}
