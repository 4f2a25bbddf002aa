import { hash } from 'node:crypto'
import type { Meta } from '../../dsl/graph.ts'
import type { RecordPlace, SourceRecord } from '../../engine/ports/sink.ts'

/** All that is kept of a record while its call is unfinished, in state and in a dead letter. */
export interface CallInput {
  /** It has none until it is accepted, and keeps it through a replay. */
  id: string | undefined
  /** The text of the key that it waits behind, if there is one. */
  lane: string | null
  key: unknown
  value: unknown
  meta: Meta
  seen: number
  /** By the wall clock. */
  acceptedAt: number
  /** The input record of the task that holds it. */
  record: Omit<SourceRecord, 'headers'>
  /** Where that record was before the step's own repartition. */
  source: RecordPlace | undefined
}

/** What crosses the step's own repartition. Time and headers travel as those of any record do. */
export interface RoutedInput extends Pick<CallInput, 'id' | 'key' | 'value' | 'record'> {
  position: Position
}

type Position = Pick<Meta, 'topic' | 'partition' | 'offset'>

export function positionOf({ topic, partition, offset }: Position): Position {
  return { topic, partition, offset }
}

/** The name of the step in dead letters and in the accounts. */
export function stepNameOf({ name }: { name: string }): string {
  return `mapAsync ${name}`
}

/** A UUID of version 8, which is the form that services most widely accept. */
export function idempotencyKeyOf(parts: unknown[]): string {
  const hex = hash('sha256', JSON.stringify(parts))
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-8${hex.slice(12, 15)}-8${hex.slice(15, 18)}-${hex.slice(18, 30)}`
}
