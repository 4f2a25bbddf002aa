import type protobuf from 'protobufjs'
import { fitBytes } from '../bytes.ts'
import { fitInteger, fromHalves } from '../exact-integer.ts'
import { fitDouble, fitFloat } from '../fit-float.ts'
import { fitText } from '../text.ts'
import { expected, Unencodable } from '../unencodable.ts'
import type { Mapping } from './mapping.ts'

const same = (raw: unknown): unknown => raw

function int32(signed: boolean): Mapping {
  return { toPlain: same, fromPlain: (value) => fitInteger(value, 32, signed) }
}

function int64(signed: boolean): Mapping<protobuf.Long> {
  return {
    toPlain: ({ high, low }) => fromHalves(signed ? high | 0 : high >>> 0, low),
    fromPlain(value) {
      const integer = fitInteger(value, 64, signed)
      if (typeof integer === 'number') return integer
      return { low: Number(BigInt.asIntN(32, integer)), high: Number(BigInt.asIntN(32, integer >> 32n)) }
    },
  }
}

function fitBoolean(value: unknown): boolean {
  if (typeof value !== 'boolean') throw expected('a boolean', value)
  return value
}

/** The scalar types, by name. */
export const SCALARS: Record<string, Mapping> = {
  double: { toPlain: same, fromPlain: fitDouble },
  float: { toPlain: same, fromPlain: fitFloat },
  int32: int32(true),
  sint32: int32(true),
  sfixed32: int32(true),
  uint32: int32(false),
  fixed32: int32(false),
  int64: int64(true),
  sint64: int64(true),
  sfixed64: int64(true),
  uint64: int64(false),
  fixed64: int64(false),
  bool: { toPlain: same, fromPlain: fitBoolean },
  string: { toPlain: same, fromPlain: fitText },
  bytes: { toPlain: (raw: Uint8Array) => Buffer.from(raw), fromPlain: fitBytes },
}

/** A value's name, or its number if the schema has no name for it. */
export function enumMapping({ values }: protobuf.Enum): Mapping<number> {
  const numbers = new Map<unknown, number>(Object.entries(values))
  const names = new Map(
    Object.entries(values)
      .map(([name, number]) => [number, name] as const)
      .reverse(),
  )
  return {
    toPlain: (raw) => names.get(raw) ?? raw,
    fromPlain(value) {
      const number = typeof value === 'number' ? fitInteger(value, 32) : numbers.get(value)
      if (number === undefined) throw new Unencodable('it is not a value of the enum')
      return number
    },
  }
}
