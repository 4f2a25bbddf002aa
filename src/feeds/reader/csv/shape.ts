import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec'
import type { Kind, Shape } from './cell.ts'
import { probedShape } from './probed-shape.ts'

/** The part of JSON Schema that is read here. */
interface Node {
  $ref?: string
  type?: string | string[]
  format?: string
  pattern?: string
  const?: unknown
  enum?: unknown[]
  anyOf?: Node[]
  oneOf?: Node[]
  allOf?: Node[]
  properties?: Record<string, Node>
  required?: string[]
}

/** JSON Schema has no word for a `Date`, a local time or a `bigint`. Zod lets its caller choose one. */
const LIBRARY_OPTIONS = {
  unrepresentable: 'any',
  override({
    zodSchema,
    jsonSchema,
  }: {
    zodSchema: { _zod: { def: { type: string; format?: string } } }
    jsonSchema: Node
  }): void {
    if (zodSchema._zod.def.type === 'date') Object.assign(jsonSchema, { type: 'string', format: 'moment' })
    if (zodSchema._zod.def.format === 'datetime') jsonSchema.format = 'date-time'
    if (zodSchema._zod.def.type === 'bigint') jsonSchema.type = 'integer'
  },
}

/** Where a field may be several of these, the first wins, so that `007` stays text wherever text will do. */
const KINDS: Kind[] = ['text', 'moment', 'date-time', 'date', 'number', 'integer', 'boolean', 'json']

/** The shape that a schema's JSON Schema gives. What that leaves open, the schema itself is asked. */
export function shapeOf(schema: StandardSchemaV1): Shape {
  const probed = probedShape(schema)
  const root = jsonSchemaOf(schema)
  const objects = root ? branches(root, root).filter((node) => node.properties) : []
  if (root === undefined || objects.length === 0) return probed
  return {
    names: [...new Set(objects.flatMap((node) => Object.keys(node.properties!)))],
    field(name, cells) {
      const nodes = objects.flatMap(({ properties }) =>
        Object.hasOwn(properties!, name) ? branches(properties![name]!, root) : [],
      )
      const kinds = new Set(nodes.flatMap(kindsOf))
      if (kinds.has('date') && kinds.has('date-time')) kinds.add('moment')
      const kind = KINDS.find((each) => kinds.has(each))
      const source = kind === 'date-time' && nodes.find((node) => node.pattern)?.pattern
      const pattern = source ? new RegExp(source) : undefined
      return {
        ...(kind ? { kind, takes: pattern && ((time) => pattern.test(time)) } : probed.field(name, cells)),
        isRequired: objects.every((node) => node.required?.includes(name)),
        isNullable: nodes.some((node) => typesOf(node).includes('null')),
      }
    },
  }
}

function jsonSchemaOf(schema: StandardSchemaV1): Node | undefined {
  const { jsonSchema, vendor } = schema['~standard'] as Partial<StandardJSONSchemaV1.Props>
  try {
    return jsonSchema?.input({
      target: 'draft-2020-12',
      libraryOptions: vendor === 'zod' ? LIBRARY_OPTIONS : {},
    })
  } catch {
    // The standard lets a library throw for what it cannot express.
    return undefined
  }
}

/** A node and all its alternatives. */
function branches(node: Node, root: Node, seen = new Set<Node>()): Node[] {
  if (seen.has(node)) return []
  seen.add(node)
  const path = node.$ref?.split('/').slice(1)
  const target = path?.reduce<Node | undefined>((at, name) => at && Reflect.get(at, name), root)
  const others = [target ?? [], node.anyOf ?? [], node.oneOf ?? [], node.allOf ?? []].flat()
  return [node, ...others.flatMap((other) => branches(other, root, seen))]
}

function typesOf(node: Node): string[] {
  const values = 'const' in node ? [node.const] : (node.enum ?? [])
  return [node.type ?? values.map((value) => (value === null ? 'null' : typeof value))].flat()
}

function kindsOf(node: Node): Kind[] {
  return typesOf(node).flatMap((type): Kind[] => {
    if (type === 'object' || type === 'array') return ['json']
    if (type !== 'string') return type === 'null' ? [] : [type as Kind]
    return [
      node.format === 'date' || node.format === 'date-time' || node.format === 'moment'
        ? node.format
        : 'text',
    ]
  })
}
