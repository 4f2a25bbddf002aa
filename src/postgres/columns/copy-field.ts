import type { ByteWriter } from '../../state/byte-writer.ts'
import type { Span } from '../../state/span.ts'
import { builtInName, type CatalogType } from './resolve-type.ts'
import type { Wire } from './wire.ts'

/** Appends a cell's bytes, as its wire wrote them, in the binary format of the column's own type. */
export type CopyField = (cell: Span, output: ByteWriter) => void

const JSONB_VERSION = 1
const MINUS = 0x2d
const POINT = 0x2e
const ZERO = 0x30
const NEGATIVE = 0x4000
const NOT_FINITE: Record<string, number> = { NaN: 0xc000, Infinity: 0xd000, '-Infinity': 0xf000 }

const unchanged: CopyField = (cell, output) => output.append(cell)

const CONVERTED: Record<string, CopyField> = {
  varchar: unchanged,
  bpchar: unchanged,
  json: unchanged,
  int4: (cell, output) => output.appendInt32(cell.view.getInt32(cell.end - 4)),
  int2: (cell, output) => appendInt16(output, cell.view.getInt16(cell.end - 2)),
  float4(cell, output) {
    output.reserve(4)
    output.view.setFloat32(output.length, cell.view.getFloat64(cell.start))
    output.length += 4
  },
  jsonb(cell, output) {
    output.reserve(1)
    output.bytes[output.length++] = JSONB_VERSION
    output.append(cell)
  },
  numeric: appendNumeric,
}

export function copyFieldOf(type: CatalogType, wire: Wire): CopyField | undefined {
  const name = builtInName(type)
  return type.kind === 'e' || name === wire.name ? unchanged : CONVERTED[name]
}

/** From plain decimal text: a count of digits in base 10,000, the first one's weight, a sign, the scale, the digits. */
function appendNumeric({ bytes, start, end }: Span, output: ByteWriter): void {
  const first = bytes[start] === MINUS ? start + 1 : start
  if (bytes[first]! > ZERO + 9) {
    for (const field of [0, 0, NOT_FINITE[bytes.toString('latin1', start, end)]!, 0])
      appendInt16(output, field)
    return
  }
  let point = first
  while (point < end && bytes[point] !== POINT) point++
  const scale = Math.max(0, end - point - 1)
  const whole = Math.ceil((point - first) / 4)
  const count = whole + Math.ceil(scale / 4)
  appendInt16(output, count)
  appendInt16(output, whole - 1)
  appendInt16(output, first > start ? NEGATIVE : 0)
  appendInt16(output, scale)
  for (let group = 0, at = point - 4 * whole; group < count; group++) {
    if (at === point) at++
    let digit = 0
    for (let i = 0; i < 4; i++, at++) digit = 10 * digit + (at >= first && at < end ? bytes[at]! - ZERO : 0)
    appendInt16(output, digit)
  }
}

export function appendInt16(output: ByteWriter, value: number): void {
  output.reserve(2)
  output.view.setInt16(output.length, value)
  output.length += 2
}
