import protobuf from 'protobufjs'
import { objectMaker } from '../object-maker.ts'
import { getOwn, setOwn } from '../own-property.ts'
import { isRecord } from '../print-json.ts'
import type { Allowance } from '../registry/allowance.ts'
import { expected, Unencodable, unknownField } from '../unencodable.ts'
import type { Mapping } from './mapping.ts'
import { enumMapping, SCALARS } from './scalars.ts'
import { WELL_KNOWN } from './well-known.ts'

type Fields = Record<string, unknown>

/** Builds the mappings of one schema's messages, each once. */
export class Messages {
  readonly #allowance: Allowance
  readonly #mappings = new Map<protobuf.Type, Mapping<Fields>>()

  constructor(allowance: Allowance) {
    this.#allowance = allowance
  }

  mappingOf(type: protobuf.Type): Mapping<Fields> {
    let mapping = this.#mappings.get(type)
    if (mapping) return mapping
    const plain = this.#plainMessage(type)
    const known = WELL_KNOWN.get(type.fullName)
    mapping = !known
      ? plain
      : {
          toPlain: (raw) => known.toValue(plain.toPlain(raw) as never),
          fromPlain: (value, depth) => plain.fromPlain(known.toFields(value), depth),
        }
    this.#mappings.set(type, mapping)
    return mapping
  }

  #plainMessage(type: protobuf.Type): Mapping<Fields> {
    const allowance = this.#allowance
    const fields = type.fieldsArray.toSorted((a, b) => a.id - b.id)
    const names = fields.map(({ name }) => name)
    const known = new Set(names)
    const mappings = fields.map((field) => this.#field(field))
    const isEntry = Boolean(type.options?.map_entry)
    const make = objectMaker(
      names,
      fields.map((field, place) => getter(field, mappings[place]!, isEntry)),
    )
    return {
      toPlain(raw) {
        allowance.enter(fields.length)
        const message = make(raw)
        allowance.leave()
        return message
      },
      fromPlain(value, depth) {
        if (!isRecord(value)) throw expected('an object', value)
        const { recursionLimit } = protobuf.util
        if (depth > recursionLimit)
          throw new Unencodable(`it is circular, or nests deeper than ${recursionLimit} levels`)
        const stranger = unknownField(value, known)
        if (stranger) throw stranger
        const raw: Fields = {}
        for (let i = 0; i < fields.length; i++) setField(raw, fields[i]!, mappings[i]!, value, depth + 1)
        return raw
      },
    }
  }

  #field({ resolvedType: type, type: name, repeated }: protobuf.Field): Mapping {
    if (!(type instanceof protobuf.Type)) {
      const scalar = type ? enumMapping(type) : SCALARS[name]!
      return repeated ? listOf(scalar) : scalar
    }
    // Built when first met, since a message may hold itself.
    let built: Mapping<Fields> | undefined
    const mapping = (): Mapping<Fields> => {
      built ??= this.mappingOf(type)
      return built
    }
    const message: Mapping<Fields> = {
      toPlain: (raw) => mapping().toPlain(raw),
      fromPlain: (value, depth) => mapping().fromPlain(value, depth),
    }
    if (!repeated) return message
    return type.options?.map_entry ? mapOf(message, type.fields.key!.type) : listOf(message)
  }
}

/** A field that knows whether it was set is `null` when it was not. Any other has its type's zero. */
function getter(field: protobuf.Field, { toPlain }: Mapping, inEntry: boolean): (raw: Fields) => unknown {
  const { name, repeated, typeDefault } = field
  const isMessage = field.resolvedType instanceof protobuf.Type
  if (isMessage && !repeated) return (raw) => (Object.hasOwn(raw, name) ? toPlain(raw[name] as never) : null)
  const zero = repeated || field.type === 'bytes' ? [] : typeDefault
  const nullable = field.hasPresence && !repeated && !inEntry
  return (raw) => {
    if (Object.hasOwn(raw, name)) return toPlain(raw[name] as never)
    return nullable ? null : toPlain(zero as never)
  }
}

function setField(raw: Fields, field: protobuf.Field, mapping: Mapping, from: Fields, depth: number): void {
  const { name, partOf } = field
  const value = getOwn(from, name)
  try {
    if (value === undefined || value === null) {
      if (field.required) throw expected('a value', value)
      const keepsNull = field.hasPresence || field.resolvedType instanceof protobuf.Type
      if (value === null && (field.repeated || !keepsNull))
        throw new Unencodable('the field cannot hold null')
      return
    }
    if (partOf?.oneof.some((other) => Object.hasOwn(raw, other))) {
      throw new Unencodable(`another field of ${partOf.name} is set too`)
    }
    raw[name] = mapping.fromPlain(value, depth)
  } catch (error) {
    throw Unencodable.inside(name, error)
  }
}

function listOf(item: Mapping): Mapping<never[]> {
  return {
    toPlain: (raw) => raw.map((each) => item.toPlain(each)),
    fromPlain(value, depth) {
      if (!Array.isArray(value)) throw expected('an array', value)
      return Array.from(value, (each) => item.fromPlain(each, depth))
    },
  }
}

function mapOf(entry: Mapping<Fields>, keyType: string): Mapping<Fields[]> {
  function keyOf(name: string): unknown {
    if (keyType === 'string') return name
    if (name === 'true' || name === 'false') return name === 'true'
    return /^(?:0|-?[1-9]\d{0,19})$/.test(name) ? BigInt(name) : name
  }
  return {
    toPlain(raw) {
      const map = {}
      for (const each of raw) {
        const { key, value } = entry.toPlain(each) as Fields
        setOwn(map, String(key), value)
      }
      return map
    },
    fromPlain(map, depth) {
      if (!isRecord(map)) throw expected('an object', map)
      const entries = Object.entries(map).filter(([, value]) => value !== undefined)
      return entries.map(([name, value]) => entry.fromPlain({ key: keyOf(name), value }, depth))
    },
  }
}
