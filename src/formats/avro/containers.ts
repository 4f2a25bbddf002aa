import { objectMaker } from '../object-maker.ts'
import { getOwn, setOwn } from '../own-property.ts'
import { isRecord } from '../print-json.ts'
import { fitText } from '../text.ts'
import { expected, Unencodable, unknownField } from '../unencodable.ts'
import type { Codec } from './codec.ts'
import { type Input, invalidAvro } from './input.ts'
import type { Output } from './output.ts'
import { PRIMITIVES, readText } from './scalars.ts'

/** A field of a record. */
export interface Field {
  name: string
  codec: Codec
  /** Writes what stands for an absent value, if anything does. */
  writeAbsent?(output: Output): void
}

/** A plain object. Writing refuses a property that is no field, which would be lost. */
export function recordCodec(fields: Field[]): Codec {
  const names = fields.map(({ name }) => name)
  const known = new Set(names)
  const make = objectMaker(
    names,
    fields.map(({ codec }) => codec.read),
  )
  return {
    read(input) {
      input.enter(fields.length)
      const record = make(input)
      input.leave()
      return record
    },
    write(output, value) {
      if (!isRecord(value)) throw expected('an object', value)
      output.enter()
      let present = 0
      for (const { name, codec, writeAbsent } of fields) {
        const member = getOwn(value, name)
        if (member !== undefined) present++
        if (member === undefined && writeAbsent) writeAbsent(output)
        else writeMember(output, codec, name, member)
      }
      const stranger = present === Object.keys(value).length ? undefined : unknownField(value, known)
      if (stranger) throw stranger
      output.leave()
    },
    suits: (value) =>
      isRecord(value) &&
      fields.every(({ name, writeAbsent }) => writeAbsent || getOwn(value, name) !== undefined) &&
      !unknownField(value, known),
  }
}

/** An array. */
export function arrayCodec(items: Codec): Codec {
  return {
    read(input) {
      const array: unknown[] = []
      for (let count = enterBlock(input); count > 0; count = enterBlock(input)) {
        for (; count > 0; count--) array.push(items.read(input))
        input.leave()
      }
      return array
    },
    write(output, value) {
      if (!Array.isArray(value)) throw expected('an array', value)
      if (value.length > 0) output.long(value.length)
      for (let i = 0; i < value.length; i++) writeMember(output, items, i, value[i])
      output.long(0)
    },
    suits: Array.isArray,
  }
}

/** A plain object with any names. */
export function mapCodec(values: Codec): Codec {
  return {
    read(input) {
      const map = {}
      for (let count = enterBlock(input); count > 0; count = enterBlock(input)) {
        for (; count > 0; count--) setOwn(map, readText(input), values.read(input))
        input.leave()
      }
      return map
    },
    write(output, value) {
      if (!isRecord(value)) throw expected('an object', value)
      const entries = Object.entries(value).filter(([, member]) => member !== undefined)
      if (entries.length > 0) output.long(entries.length)
      for (const [name, member] of entries) {
        output.text(fitText(name))
        writeMember(output, values, name, member)
      }
      output.long(0)
    },
    suits: isRecord,
  }
}

/** The value of a branch, with no wrapper. Writing takes the first branch that holds the value exactly. */
export function unionCodec(branches: Codec[]): Codec {
  const nullPlace = branches.indexOf(PRIMITIVES.null!)
  const others = [...branches.entries()].filter(([place]) => place !== nullPlace)
  return {
    read(input) {
      const branch = branches[input.int()]
      if (!branch) throw invalidAvro('a union has no such branch')
      return branch.read(input)
    },
    write(output, value) {
      if ((value === null || value === undefined) && nullPlace >= 0) return output.long(nullPlace)
      const start = output.at
      for (const [place, branch] of others) {
        output.at = start
        output.long(place)
        if (others.length === 1 || branch.suits?.(value)) return branch.write(output, value)
        if (!branch.suits && tryWrite(output, branch, value)) return
      }
      throw expected('a value that fits a branch of the union', value)
    },
  }
}

function tryWrite(output: Output, scalar: Codec, value: unknown): boolean {
  try {
    scalar.write(output, value)
    return true
  } catch (error) {
    if (error instanceof Unencodable) return false
    throw error
  }
}

function writeMember(output: Output, codec: Codec, name: string | number, member: unknown): void {
  try {
    codec.write(output, member)
  } catch (error) {
    throw Unencodable.inside(name, error)
  }
}

/** The count of items in the next block. A negative count is followed by the block's size in bytes. */
function enterBlock(input: Input): number {
  const count = input.int()
  if (count < 0) input.long()
  if (count !== 0) input.enter(Math.abs(count))
  return Math.abs(count)
}
