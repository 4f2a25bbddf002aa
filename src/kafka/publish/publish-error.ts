import { type MillraceError, Trouble, Unreachable } from '../../error.ts'
import { errorName, refusal } from '../error-code.ts'

/** A new producer mends these: this one was fenced or timed out, or a broker has lost track of it. */
const STALE_PRODUCER = new Set([
  'PRODUCER_FENCED',
  'INVALID_PRODUCER_EPOCH',
  'INVALID_PRODUCER_ID_MAPPING',
  'INVALID_TXN_STATE',
  'OUT_OF_ORDER_SEQUENCE_NUMBER',
  'UNKNOWN_PRODUCER_ID',
  'TRANSACTION_ABORTABLE',
  'CONCURRENT_TRANSACTIONS',
])

/** What to change where a topic no longer takes what it took when the record was emitted. */
const MENDS: Record<string, string> = {
  MESSAGE_TOO_LARGE: 'Raise its max.message.bytes',
  RECORD_LIST_TOO_LARGE: 'Raise its segment.bytes',
  INVALID_TIMESTAMP: 'Raise its message.timestamp.before.max.ms and message.timestamp.after.max.ms',
  INVALID_RECORD: 'If it has become compacted and a record has no key, set its cleanup.policy to delete',
}

/** The error for a code that Kafka gave in a transaction. */
export function publishError(code: number, subject: string, rights = 'Write'): MillraceError {
  const name = errorName(code)
  if (STALE_PRODUCER.has(name)) {
    return new Unreachable('KAFKA_UNREACHABLE', `Kafka has ended a transaction on ${subject} (${name}).`)
  }
  if (MENDS[name] === undefined) return refusal(code, subject, rights)
  const message = `Kafka refuses committed output for ${subject} (${name}). ${MENDS[name]} until the outbox has been published.`
  return new Trouble('OUTPUT_REFUSED', message)
}
