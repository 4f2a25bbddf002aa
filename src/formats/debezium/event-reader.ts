import type { ConnectSchema } from '../connect-schema.ts'
import { AdaptiveParser } from '../fast-json/adaptive-parser.ts'
import { parseJson } from '../parse-json.ts'
import { isRecord } from '../print-json.ts'
import type { RegistryFormat } from '../registry/registry-format.ts'

/** A payload, and its schema if it has one. Equal schemas are mostly the same object. */
export interface Described {
  payload: unknown
  schema: ConnectSchema | undefined
}

/** Reads the bytes of one of Kafka Connect's converters. */
export type EventReader = (bytes: Buffer, start: number, end: number) => Described

const OPENING = Buffer.from('{"schema":')
const MIDDLE = Buffer.from(',"payload":')
const CLOSING = 0x7d
const KEPT_SCHEMAS = 8
const MAX_KEPT_BYTES = 1024 * 1024

/** Reads through a registry format. */
export function registryReader(format: RegistryFormat<unknown>): EventReader {
  return (bytes, start, end) => ({
    payload: format.decode(bytes, start, end),
    schema: format.connectSchemaOf(bytes, start, end),
  })
}

/** Reads JSON, with or without an embedded schema. That is most of each record, so it is parsed once. */
export function jsonReader(): EventReader {
  const parser = new AdaptiveParser()
  let known: { head: Buffer; schema: ConnectSchema }[] = []

  function remember(bytes: Buffer, start: number, end: number): (typeof known)[number] | undefined {
    const middle = bytes.subarray(start, Math.min(end, start + MAX_KEPT_BYTES)).indexOf(MIDDLE)
    if (middle < 0) return undefined
    const schema = parseJson(bytes, start + OPENING.length, start + middle)
    if (!isStruct(schema)) return undefined
    const head = Buffer.from(bytes.subarray(start, start + middle + MIDDLE.length))
    known = [{ head, schema }, ...known.slice(0, KEPT_SCHEMAS - 1)]
    return known[0]
  }

  function readAfterSchema(bytes: Buffer, start: number, end: number): Described | undefined {
    try {
      const found =
        known.find(({ head }) => startsWith(bytes, start, end, head)) ?? remember(bytes, start, end)
      return (
        found && { payload: parser.parse(bytes, start + found.head.length, end - 1), schema: found.schema }
      )
    } catch {
      // The halves are not JSON each. Parsing the whole gives the value or words the error.
      return undefined
    }
  }

  return (bytes, start, end) => {
    const embeds = bytes[start + 2] === OPENING[2] && startsWith(bytes, start, end, OPENING)
    const split = embeds && bytes[end - 1] === CLOSING ? readAfterSchema(bytes, start, end) : undefined
    if (split) return split
    const whole = parser.parse(bytes, start, end)
    if (isRecord(whole) && 'payload' in whole && (whole.schema === null || isStruct(whole.schema))) {
      return { payload: whole.payload, schema: whole.schema ?? undefined }
    }
    return { payload: whole, schema: undefined }
  }
}

function isStruct(schema: unknown): schema is ConnectSchema {
  return isRecord(schema) && schema.type === 'struct'
}

function startsWith(bytes: Buffer, start: number, end: number, head: Buffer): boolean {
  return end - start > head.length && head.compare(bytes, start, start + head.length) === 0
}
