import { ValueCodec } from '../state/value-codec.ts'
import type { InputRecord, ReadRequest } from './ports/log.ts'
import type { SourceRecord } from './ports/sink.ts'

/** The offset of a unit that an agenda fired. Its value is the item, encoded as state is. */
export const NO_OFFSET = -1
/** The header in which such a unit names its agenda. */
const AGENDA_HEADER = 'millrace.agenda'

const items = new ValueCodec()

/** Copies a record, whose own bytes are freed with its batch. */
export function recordOrigin({ topic, partition }: ReadRequest, record: InputRecord): SourceRecord {
  const part = (start: number, end: number): Buffer | null =>
    start < 0 ? null : Buffer.from(record.bytes.subarray(start, end))
  const key = part(record.keyStart, record.keyEnd)
  const value = part(record.valueStart, record.valueEnd)
  const { offset, timestamp } = record
  const headers = record.keepHeaders()()
  return { topic: topic.name, topicId: topic.id, partition, offset, timestamp, key, value, headers }
}

export function itemOrigin(
  at: Pick<SourceRecord, 'topic' | 'topicId' | 'partition' | 'timestamp'>,
  agenda: string,
  item: unknown,
): SourceRecord {
  const headers = [{ key: AGENDA_HEADER, value: Buffer.from(agenda) }]
  return { ...at, offset: NO_OFFSET, key: null, value: items.toBuffer(item), headers }
}

/** The inverse of `itemOrigin`. */
export function agendaItemOf({ headers, value }: SourceRecord): { name: string | undefined; item: unknown } {
  const name = headers.find(({ key }) => key === AGENDA_HEADER)?.value?.toString()
  return { name, item: value && items.fromBuffer(value) }
}
