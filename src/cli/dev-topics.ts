import type { Topology } from '../dsl/graph.ts'
import { decodedRecords } from '../embedded/decoded-records.ts'
import type { EmbeddedLog } from '../embedded/log.ts'
import { MillraceError } from '../error.ts'
import { isRecord, printJson } from '../formats/print-json.ts'
import { outputFormats, type TopicFormats } from '../plan/topic-formats.ts'
import { SHOWN_ROWS } from './dev-results.ts'
import { print, textTable } from './output.ts'

/** Prints the first records of each topic that the topology writes. */
export async function showTopics(log: EmbeddedLog, topology: Topology): Promise<void> {
  for (const [topic, formats] of outputFormats(topology)) {
    const partitions = log.partitions(topic)
    const total = partitions.reduce((sum, { end }) => sum + end, 0)
    const rows = decodedRecords(partitions, formats)
      .take(SHOWN_ROWS)
      .map(({ key, value }) => [cellOf(key), cellOf(value)])
      .toArray()
    const part =
      total > rows.length ? `, of which these are the first ${rows.length}; --output shows all` : ''
    await print(`topic ${topic}: ${total} ${total === 1 ? 'record' : 'records'}${part}`)
    await print(textTable(['key', 'value'], rows))
  }
}

/** The topic that `--output` names. */
export function chosenTopic(topology: Topology, topic: string): TopicFormats {
  const outputs = outputFormats(topology)
  const formats = outputs.get(topic)
  if (formats !== undefined) return formats
  const written = [...outputs.keys()].join(', ') || 'it writes none'
  throw new MillraceError(
    'SETTING_INVALID',
    `--output ${topic} must be a topic that the topology writes: ${written}`,
  )
}

/** Prints every record of a topic as a line of JSON. */
export async function showTopic(log: EmbeddedLog, formats: TopicFormats): Promise<void> {
  for (const { key, value, time } of decodedRecords(log.partitions(formats.topic), formats)) {
    await print(printJson(printable({ key, value, time })))
  }
}

function cellOf(part: unknown): string | null {
  return part === null || typeof part === 'string' ? part : printJson(printable(part))
}

/** With what JSON has no form for as text: bytes in Base64, and numbers that are not finite. */
function printable(value: unknown): unknown {
  if (value instanceof Uint8Array) return { base64: Buffer.from(value).toString('base64') }
  if (typeof value === 'number' && !Number.isFinite(value)) return String(value)
  if (Array.isArray(value)) return value.map(printable)
  if (!isRecord(value) || typeof value.toJSON === 'function') return value
  return Object.fromEntries(Object.entries(value).map(([name, field]) => [name, printable(field)]))
}
