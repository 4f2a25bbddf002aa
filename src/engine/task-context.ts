import type { Meta } from '../dsl/graph.ts'
import type { RepartitionStep, ToStep } from '../dsl/outputs.ts'
import type { SinkStep } from '../dsl/sinks.ts'
import type { MillraceError } from '../error.ts'
import type { Agenda, Backlog } from '../operators/agenda.ts'
import type { Pools } from '../operators/async/pools.ts'
import type { Context, Emit, Forward } from '../operators/context.ts'
import { parseTaskId, type TaskId } from '../plan/task-id.ts'
import type { Cache } from '../state/cache.ts'
import type { Store } from '../state/store.ts'
import type { PlannedStage } from './deployment.ts'
import type { OpenBatch } from './open-batch.ts'
import { recordOrigin } from './origin.ts'
import type { Clock } from './ports/clock.ts'
import type { Cause } from './ports/ledger.ts'
import type { Topic } from './ports/log.ts'
import type { SourceRecord } from './ports/sink.ts'
import { Head } from './read/head.ts'
import { RepartitionWriter } from './repartition-record.ts'
import type { EventTime } from './time/event-time.ts'
import { HeldSteps } from './time/held-steps.ts'
import type { Timetable } from './time/timetable.ts'
import { writerNumber } from './time/upstream.ts'
import { type Repartitioning, toRepartition } from './write/to-repartition.ts'
import { toTopic } from './write/to-topic.ts'

/** The most bytes of input values that the operators of one unit get copies of. */
const COPIED_BYTES = 256 * 1024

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
  pools: Pools
  closed: AbortSignal
  wake: () => void
}

type Home = Pick<SourceRecord, 'topic' | 'topicId' | 'partition'>

export class TaskContext implements Context {
  step = ''
  /** The wall clock in whole milliseconds, as of a few units ago. */
  now = 0
  isBehind = false
  /** Whether rows keep their origin. It changes only between batches. */
  traced = false
  /** For the next row, while they do. */
  rerun: Buffer | undefined
  /** Differs from one unit to the next. */
  unit = 0
  /** The steps that have refused the running unit. */
  readonly refusals: Cause[] = []
  /** The record that the running unit is about, if there is one. */
  running: Head | SourceRecord | undefined
  /** Where the dead letters of agendas are filed. */
  readonly home: Home
  /** By step. */
  readonly replays = new Map<string, (item: never, seen: number) => void>()
  readonly heldSteps: HeldSteps
  readonly pools: Pools
  readonly partition: number
  readonly partitions: number
  readonly clock: Clock
  readonly closed: AbortSignal
  readonly wake: () => void
  readonly outbound: Repartitioning
  readonly #parts: TaskParts
  #emitted = 0
  #copiedBytes = 0

  constructor(parts: TaskParts, topic: Pick<Topic, 'name' | 'id'>) {
    const { stage, batch, time } = parts
    this.#parts = parts
    this.partition = parseTaskId(parts.id).partition
    this.home = { topic: topic.name, topicId: topic.id, partition: this.partition }
    this.partitions = stage.plan.partitions
    this.clock = parts.clock
    this.heldSteps = new HeldSteps(stage)
    this.pools = parts.pools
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
    this.#emitted = this.#copiedBytes = 0
    this.running = undefined
    this.unit = (this.unit + 1) & 0x3fffffff
  }

  store(name: string): Store {
    return this.#parts.stores.get(name)!
  }

  sink(step: SinkStep): Emit {
    const buffer = this.#parts.batch.rowsOf(step)
    return (key, columns, guards, recordKey) => {
      this.#emitted++
      buffer.stage(step, key, columns, guards, this.traced ? this.rerun : undefined, recordKey)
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

  record(meta: Meta): Omit<SourceRecord, 'headers'> {
    if (this.running instanceof Head) this.running = recordOrigin(this.running.request, this.running.record!)
    const { topic, topicId, partition, offset, timestamp, key, value } = this.running ?? this.#unread(meta)
    this.#copiedBytes += value?.length ?? 0
    return {
      topic,
      topicId,
      partition,
      offset,
      timestamp,
      key,
      value: this.#copiedBytes > COPIED_BYTES ? null : value,
    }
  }

  defer(account: string): void {
    this.#parts.batch.defer(account)
  }

  onReplay<Item>(step: string, replay: (item: Item, seen: number) => void): void {
    this.replays.set(step, replay)
  }

  schedule(agenda: Agenda): void {
    this.#parts.timetable.add(agenda, this.heldSteps.isInside)
  }

  track(backlog: Backlog): void {
    this.#parts.timetable.backlogs.push(backlog)
    this.#parts.batch.backlogs.push(backlog)
  }

  /** For a unit that a timer or a feed has made. */
  #unread({ offset, time }: Meta): Omit<SourceRecord, 'headers'> {
    return { ...this.home, offset, timestamp: time, key: null, value: null }
  }
}
