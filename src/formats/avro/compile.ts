import type avsc from 'avsc'
import { printJson } from '../print-json.ts'
import type { Codec } from './codec.ts'
import { arrayCodec, type Field, mapCodec, recordCodec, unionCodec } from './containers.ts'
import { logicalCodec } from './logical-types.ts'
import { enumCodec, fixedCodec, PRIMITIVES } from './scalars.ts'
import { type AvroType, attributesOf } from './schema.ts'

// avsc's own codecs replace invalid UTF-8, round floats, drop unknown properties, trust the counts in a payload,
// and make objects of classes that keys and state do not take.

/** The codec for a schema. */
export function compileCodec(root: AvroType): Codec {
  const codecs = new Map<AvroType, Codec>()

  function codecOf(type: AvroType): Codec {
    const known = codecs.get(type)
    if (known) return known
    // A record may hold itself.
    codecs.set(type, {
      read: (input) => codec.read(input),
      write: (output, value) => codec.write(output, value),
      suits: (value) => codec.suits!(value),
    })
    const codec = build(type)
    codecs.set(type, codec)
    return codec
  }

  function build(type: AvroType): Codec {
    const { typeName } = type
    const { size } = type as avsc.types.FixedType
    const logical = logicalCodec(typeName, attributesOf(type), size)
    if (logical) return logical
    switch (typeName) {
      case 'record':
      case 'error':
        return recordCodec(fieldsOf(type as avsc.types.RecordType))
      case 'array':
        return arrayCodec(codecOf((type as avsc.types.ArrayType).itemsType))
      case 'map':
        return mapCodec(codecOf((type as avsc.types.MapType).valuesType as AvroType))
      case 'union:wrapped':
        return unionCodec(branchesOf(type).map(codecOf))
      case 'enum':
        return enumCodec((type as avsc.types.EnumType).symbols)
      case 'fixed':
        return fixedCodec(size)
      default:
        return PRIMITIVES[typeName]!
    }
  }

  function fieldsOf(record: avsc.types.RecordType): Field[] {
    return record.fields.map(({ name, type }, place) => {
      const declared = attributesOf(record).fields![place]!.default
      const codec = codecOf(type)
      if (declared === undefined || declared === null) {
        const takesNull = branchesOf(type).some(({ typeName }) => typeName === 'null')
        return { name, codec, writeAbsent: takesNull ? (output) => codec.write(output, null) : undefined }
      }
      let bytes: Uint8Array | undefined
      return {
        name,
        codec,
        writeAbsent(output) {
          bytes ??= defaultBytes(type, declared)
          output.raw(bytes)
        },
      }
    })
  }

  return codecOf(root)
}

/** The branches of a union, or else the type itself. */
export function branchesOf(type: AvroType): readonly AvroType[] {
  return (type as avsc.types.WrappedUnionType).types ?? [type]
}

/** A union's default is of its first branch that is not null. */
function defaultBytes(type: AvroType, declared: unknown): Uint8Array {
  const branch = branchesOf(type).find(({ typeName }) => typeName !== 'null') ?? type
  const value = branch === type ? declared : { [branch.branchName!]: declared }
  return type.toBuffer(type.fromString(printJson(value)))
}
