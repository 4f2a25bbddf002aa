import { fitBytes } from '../bytes.ts'
import { fitInteger } from '../exact-integer.ts'
import { fitDouble, fitFloat } from '../fit-float.ts'
import { fitText } from '../text.ts'
import { expected, Unencodable } from '../unencodable.ts'
import { decodeUtf8 } from '../utf8.ts'
import type { Codec } from './codec.ts'
import { type Input, invalidAvro } from './input.ts'

/** The primitive types, by name. */
export const PRIMITIVES: Record<string, Codec> = {
  null: {
    read: () => null,
    write(_, value) {
      if (value !== null && value !== undefined) throw expected('null', value)
    },
  },
  boolean: {
    read(input) {
      const byte = input.bytes[input.take(1)]!
      if (byte > 1) throw invalidAvro('a boolean is neither 0 nor 1')
      return byte === 1
    },
    write(output, value) {
      if (typeof value !== 'boolean') throw expected('a boolean', value)
      output.room(1)[output.at++] = Number(value)
    },
  },
  int: { read: (input) => input.int(), write: (output, value) => output.long(fitInteger(value, 32)) },
  long: { read: (input) => input.long(), write: (output, value) => output.long(fitInteger(value, 64)) },
  float: {
    read: (input) => input.bytes.readFloatLE(input.take(4)),
    write(output, value) {
      output.at = output.room(4).writeFloatLE(fitFloat(value), output.at)
    },
  },
  double: {
    read: (input) => input.bytes.readDoubleLE(input.take(8)),
    write(output, value) {
      output.at = output.room(8).writeDoubleLE(fitDouble(value), output.at)
    },
  },
  bytes: {
    read: (input) => readBytes(input, input.int()),
    write: (output, value) => output.sized(fitBytes(value)),
  },
  string: { read: readText, write: (output, value) => output.text(fitText(value)) },
}

/** Reads a string, and refuses invalid UTF-8. */
export function readText(input: Input): string {
  return decodeUtf8(input.bytes, input.take(input.int()), input.at)
}

function readBytes(input: Input, length: number): Buffer {
  return Buffer.from(input.bytes.subarray(input.take(length), input.at))
}

/** Exactly `size` bytes. */
export function fixedCodec(size: number): Codec {
  return {
    read: (input) => readBytes(input, size),
    write(output, value) {
      const bytes = fitBytes(value)
      if (bytes.length !== size) throw new Unencodable(`it has ${bytes.length} bytes, and not ${size}`)
      output.raw(bytes)
    },
  }
}

/** One of `symbols`, as a string. */
export function enumCodec(symbols: readonly string[]): Codec {
  const places = new Map<unknown, number>(symbols.map((symbol, place) => [symbol, place]))
  return {
    read(input) {
      const symbol = symbols[input.int()]
      if (symbol === undefined) throw invalidAvro('an enum has no such symbol')
      return symbol
    },
    write(output, value) {
      const place = places.get(value)
      if (place === undefined) throw new Unencodable('it is not a symbol of the enum')
      output.long(place)
    },
  }
}
