import type { OutputHeaders, ToStep } from '../../dsl/outputs.ts'
import { MillraceError } from '../../error.ts'
import type { Context, Forward } from '../../operators/context.ts'
import { returned } from '../../operators/result.ts'
import { partitionOf } from '../../state/partition-of.ts'
import { Span } from '../../state/span.ts'
import type { Header } from '../ports/log.ts'
import type { Destination, OutputBuffer } from '../ports/output.ts'
import { Encoded } from './encoded.ts'

/** What the writers of Kafka output get from their task. */
export interface Outbound extends Pick<OutputBuffer, 'stage'> {
  context: Context
  destination(topic: string): Destination
}

/** Records without a key stay at their task's partition number, so that they keep their order. A `Span` is encoded already. */
export function toTopic({ topic, key, value, headers, nullable }: ToStep, outbound: Outbound): Forward {
  const step = `to ${topic}`
  const { context } = outbound
  const encodeKey = key.encoder!({ topic, part: 'key' })
  const encodeValue = value.encoder!({ topic, part: 'value' })
  const [keys, values] = [new Encoded(), new Encoded()]
  return (value, key, meta) => {
    context.step = step
    const to = outbound.destination(topic)
    const keyBytes = key === null ? null : keys.of(encodeKey(key))
    const valueBytes = value === null || value instanceof Span ? value : values.of(encodeValue(value))
    const partition =
      keyBytes === null ? context.partition % to.partitions : partitionOf(keyBytes, to.partitions)
    const isReplaced = headers !== undefined && (value !== null || nullable)
    const written = isReplaced ? headersOf(returned(headers(value, key, meta), step), step) : meta.headers
    outbound.stage(to, partition, keyBytes, valueBytes, meta.time, written)
  }
}

function headersOf(given: OutputHeaders, step: string): Header[] {
  if (typeof given?.[Symbol.iterator] !== 'function') throw invalidHeaders(step)
  return Array.from(given, ({ key, value }) => {
    const isValue = value === null || value instanceof Uint8Array || isText(value)
    if (!isText(key) || !isValue) throw invalidHeaders(step)
    return { key, value: value === null ? null : Buffer.from(value) }
  })
}

function isText(value: unknown): boolean {
  return typeof value === 'string' && value.isWellFormed()
}

function invalidHeaders(step: string): MillraceError {
  const message = `the headers of ${step} must be a list of { key, value }, with text, bytes or null as a value`
  return new MillraceError('HEADERS_INVALID', message)
}
