import { Halt, MillraceError } from '../../error.ts'
import { positionOf } from './position.ts'

/** The error for an event that changes no row. */
export function notAChange(op: string | undefined): MillraceError {
  const message = op
    ? `The ${op} event has no row. Give the source table a primary key or a replica identity.`
    : 'The payload has no "op" of c, u, d, r or t. If the connector flattens its events, read them as plain values.'
  return new MillraceError('NOT_DEBEZIUM', message)
}

/** The error for a new row that holds a placeholder, with no old value to keep. */
export function lostInMove(columns: string[]): MillraceError {
  return new MillraceError(
    'VALUE_UNAVAILABLE',
    `A new row came without the value of ${columns.join(', ')}, as happens when an update changes its key. Set REPLICA IDENTITY FULL on the source table, and update the row there.`,
  )
}

/** The halt, or the dead letter, that a truncate is. */
export function truncated(
  source: Record<string, unknown>,
  onTruncate: 'halt' | 'dead-letter',
): MillraceError {
  const { table } = source
  const what = `The source table ${typeof table === 'string' ? `${table} ` : ''}was truncated at position ${positionOf(source)}, and that has no order among the changes in other partitions.`
  if (onTruncate === 'dead-letter') return new MillraceError('TRUNCATED', `${what} No row was removed.`)
  return new Halt(
    'TRUNCATED',
    `${what} Remove the rows whose version is lower, then deploy with debezium(schema, { onTruncate: 'dead-letter' }) to go on.`,
  )
}
