import type { RepartitionStep, ToStep } from '../dsl/outputs.ts'
import type { SinkStep } from '../dsl/sinks.ts'
import type { MillraceError } from '../error.ts'
import type { Agenda, Backlog } from '../operators/agenda.ts'
import type { Context, Emit, Forward } from '../operators/context.ts'
import { parseTaskId, type TaskId } from '../plan/task-id.ts'
import type { Cache } from '../state/cache.ts'
import type { Store } from '../state/store.ts'
import type { PlannedStage } from './deployment.ts'
import type { OpenBatch } from './open-batch.ts'
import type { Clock } from './ports/clock.ts'
import type { Cause } from './ports/ledger.ts'
import { RepartitionWriter } from './repartition-record.ts'
import type { EventTime } from './time/event-time.ts'
import type { Timetable } from './time/timetable.ts'
import { writerNumber } from './time/upstream.ts'
import { type Repartitioning, toRepartition } from './write/to-repartition.ts'
import { toTopic } from './write/to-topic.ts'

/** The parts of a task that its operators reach. */
export interface TaskParts {
  id: TaskId
  stage: PlannedStage
  stores: Map<string, Store>
  cache: Cache
  batch: OpenBatch
  time: EventTime
  timetable: Timetable
  clock: Clock
  closed: AbortSignal
  wake: () => void
}

export class TaskContext implements Context {
  step = ''
  /** The wall clock in whole milliseconds, as of a few units ago. */
  now = 0
  /** Whether rows keep their origin. It changes only between batches. */
  traced = false
  /** For the next row, while they do. */
  rerun: Buffer | undefined
  /** Differs from one unit to the next. */
  unit = 0
  /** The steps that have refused the running unit. */
  readonly refusals: Cause[] = []
  readonly partition: number
  readonly partitions: number
  readonly clock: Clock
  readonly closed: AbortSignal
  readonly wake: () => void
  readonly outbound: Repartitioning
  readonly #parts: TaskParts
  #emitted = 0

  constructor(parts: TaskParts) {
    const { stage, batch, time } = parts
    this.#parts = parts
    this.partition = parseTaskId(parts.id).partition
    this.partitions = stage.plan.partitions
    this.clock = parts.clock
    this.closed = parts.closed
    this.wake = parts.wake
    this.outbound = {
      context: this,
      time,
      writer: new RepartitionWriter(writerNumber(stage.plan.id, this.partition)),
      now: () => this.now,
      destination: (topic) => stage.destinations.get(topic)!,
      stage: (to, partition, key, value, timestamp, headers) => {
        this.#emitted++
        batch.output!.stage(to, partition, key, value, timestamp, headers)
      },
    }
  }

  /** How many rows, records and writes to state the running unit has made. */
  get effects(): number {
    return this.#emitted + this.#parts.cache.writes
  }

  /** After a unit has been kept or undone. */
  nextUnit(): void {
    this.#emitted = 0
    this.unit = (this.unit + 1) & 0x3fffffff
  }

  store(name: string): Store {
    return this.#parts.stores.get(name)!
  }

  sink(step: SinkStep): Emit {
    const buffer = this.#parts.batch.rowsOf(step)
    return (key, columns, guards) => {
      this.#emitted++
      buffer.stage(step, key, columns, guards, this.traced ? this.rerun : undefined)
    }
  }

  send(step: ToStep | RepartitionStep): Forward {
    if (step.kind === 'to') return toTopic(step, this.outbound)
    return toRepartition(this.#parts.stage.links.find((link) => link.step === step)!, this.outbound)
  }

  refuse({ code, message }: Pick<MillraceError, 'code' | 'message'>): void {
    const { step, refusals } = this
    if (!refusals.some((refusal) => refusal.step === step && refusal.rerun === undefined))
      refusals.push({ step, code, reason: message })
  }

  schedule(agenda: Agenda): void {
    this.#parts.timetable.add(agenda)
  }

  track(backlog: Backlog): void {
    this.#parts.timetable.backlogs.push(backlog)
  }
}
