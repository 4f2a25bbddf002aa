import type { Meta } from '../dsl/graph.ts'
import type { RepartitionStep, ToStep } from '../dsl/outputs.ts'
import type { Columns, SinkStep } from '../dsl/sinks.ts'
import type { Clock } from '../engine/ports/clock.ts'
import type { Guards, SourceRecord } from '../engine/ports/sink.ts'
import type { MillraceError } from '../error.ts'
import type { Store } from '../state/store.ts'
import type { Agenda, Backlog } from './agenda.ts'
import type { Pools } from './async/pools.ts'
import type { Trace } from './trace.ts'

/** Hands a record to the next step. A `null` value is a tombstone. */
export type Forward = (value: unknown, key: unknown, meta: Trace) => void

/** Checks a row and adds it to the unit. `key` is a column's value or the key columns; `null` columns delete. */
export type Emit = (key: unknown, columns: Columns | null, guards?: Guards, recordKey?: unknown) => void

/** The code of a dead letter for a record that came too late. These do not count towards a flood. */
export const LATE = 'LATE'

/** All that operators see of their task. What they do through it in a unit is undone if the unit throws. */
export interface Context {
  /** The step that is running, for the dead letter if it throws. */
  step: string
  readonly partition: number
  /** How many tasks the stage has. */
  readonly partitions: number
  /** Whether the task has a backlog. It may decide when work is done, and never the final result. */
  readonly isBehind: boolean
  readonly clock: Clock
  readonly pools: Pools
  /** Aborts when the task ends. Another is then opened from the last commit, here or on another worker. */
  readonly closed: AbortSignal
  store(name: string): Store
  sink(step: SinkStep): Emit
  /** Into the outbox. */
  send(step: ToStep | RepartitionStep): Forward
  /** Keeps the running unit as a dead letter of the running step, and keeps its effects too. */
  refuse(cause: Pick<MillraceError, 'code' | 'message'>): void
  /** The running unit's input record. Its value is left out once the unit has had 256 KB of such copies. */
  record(meta: Meta): Omit<SourceRecord, 'headers'>
  /** Says that the running unit leaves a record with a backlog, which is counted as `accepted` if the unit is kept. */
  defer(account: string): void
  /** These three are for while the operator is being built. Its stores are then as the last commit left them. */
  onReplay<Item>(step: string, replay: (item: Item, seen: number) => void): void
  schedule(agenda: Agenda): void
  track(backlog: Backlog): void
  /** Says that an agenda or a backlog has changed outside a unit. */
  wake(): void
}
