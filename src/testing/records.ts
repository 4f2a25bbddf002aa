import type { Header } from '../engine/ports/log.ts'
import { NotReady } from '../error.ts'
import type { EncodingTarget, Format } from '../formats/format.ts'
import type { OutputRecord } from '../kafka/record-batch/encode.ts'
import type { TopicFormats } from '../plan/topic-formats.ts'
import { epochOf, invalidInput, requireKnown } from './options.ts'

/** A record for an input topic. A key or a value goes through the source's format, unless it is bytes. */
export interface TestRecord {
  key?: unknown
  /** `null` is a tombstone. */
  value: unknown
  /** The record's timestamp: the driver's time unless given. */
  time?: Date | number
  headers?: Record<string, string | Buffer | null> | readonly Header[]
  /** Unless given, the one that the Java client picks for the key. Records with no key go to partition 0. */
  partition?: number
}

export async function encodeRecord(
  formats: TopicFormats,
  record: TestRecord,
  now: number,
): Promise<OutputRecord> {
  const { topic } = formats
  requireKnown(record, ['key', 'value', 'time', 'headers', 'partition'], `a record for ${topic}`)
  if (record.value === undefined)
    throw invalidInput(`a record for ${topic} needs a value, or null for a tombstone`)
  return {
    key: await encode(formats.key, { topic, part: 'key' }, record.key ?? null),
    value: await encode(formats.value, { topic, part: 'value' }, record.value),
    timestamp: epochOf(record.time ?? now, `the time of a record for ${topic}`),
    headers: headersOf(record.headers ?? []),
  }
}

async function encode(
  format: Format<unknown>,
  target: EncodingTarget,
  value: unknown,
): Promise<Buffer | null> {
  if (value === null) return null
  if (value instanceof Uint8Array) return Buffer.from(value)
  const encoder = format.encoder?.(target)
  if (encoder === undefined) {
    throw invalidInput(
      `the format ${format.name} cannot write: give the ${target.part} for ${target.topic} as a Buffer`,
    )
  }
  for (;;) {
    try {
      return Buffer.from(encoder(value))
    } catch (error) {
      if (!(error instanceof NotReady)) throw error
      await error.ready
    }
  }
}

function headersOf(headers: NonNullable<TestRecord['headers']>): Header[] {
  if (Array.isArray(headers)) return headers
  return Object.entries(headers).map(([key, value]) => ({
    key,
    value: value === null ? null : Buffer.from(value),
  }))
}
