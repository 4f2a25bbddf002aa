import type { StandardSchemaV1 } from '@standard-schema/spec'

/**
 * The only fields that matter, of the object at some place in a payload or of the objects in an array there.
 * Each has the same for its own value, or `undefined` if all of that may matter.
 */
export type Wanted = ReadonlyMap<string, Wanted | undefined>

/** What Zod 4 documents of a schema for libraries that build on it. */
interface Zod {
  _zod?: {
    def: {
      type: string
      shape: Record<string, Zod>
      catchall?: unknown
      checks?: { _zod: { def: { when?: unknown } } }[]
      element: Zod
      innerType: Zod
      in: Zod
      options: Zod[]
    }
  }
}

/** A schema may contain itself. */
const MAX_DEPTH = 12

/**
 * The fields that can affect the schema's result, where that is known. Standard Schema has no word for this.
 * A plain Zod object drops all other fields before any refinement or transform runs.
 */
export function fieldsRead(root: StandardSchemaV1): Wanted | undefined {
  const known = new Map<Zod, Wanted | undefined>()

  function visit(schema: Zod, depth: number): Wanted | undefined {
    if (!known.has(schema) && depth < MAX_DEPTH) {
      known.set(schema, undefined)
      known.set(
        schema,
        wantedBy(schema, (inner) => visit(inner, depth + 1)),
      )
    }
    return known.get(schema)
  }
  return visit(root as Zod, 0)
}

function wantedBy({ _zod }: Zod, visit: (inner: Zod) => Wanted | undefined): Wanted | undefined {
  const definition = _zod?.def
  // Such a check runs on the input itself, where that has the wrong type.
  if (definition?.checks?.some((check) => check._zod.def.when !== undefined)) return undefined
  switch (definition?.type) {
    case 'object':
      if (definition.catchall !== undefined) return undefined
      return new Map(Object.entries(definition.shape).map(([name, field]) => [name, visit(field)]))
    case 'array':
      return visit(definition.element)
    case 'optional':
    case 'nullable':
    case 'default':
    case 'readonly':
      return visit(definition.innerType)
    case 'pipe':
      return visit(definition.in)
    case 'union':
      return definition.options.map(visit).reduce(either, new Map())
    default:
      return undefined
  }
}

function either(one: Wanted | undefined, other: Wanted | undefined): Wanted | undefined {
  if (one === other) return one
  if (one === undefined || other === undefined) return undefined
  const both = new Map(one)
  for (const [name, inner] of other) both.set(name, one.has(name) ? either(one.get(name), inner) : inner)
  return both
}
