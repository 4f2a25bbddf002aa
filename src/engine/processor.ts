import type { Source } from '../dsl/graph.ts'
import type { SinkStep } from '../dsl/sinks.ts'
import { Halt, MillraceError, messageOf, Trouble } from '../error.ts'
import { chain } from '../operators/chain.ts'
import type { Context, Emit, Forward } from '../operators/context.ts'
import type { Store } from '../state/store.ts'
import type { Batch, DeadLetter } from './ports/ledger.ts'
import type { ReadRequest, RecordCursor } from './ports/log.ts'
import type { RowBuffer, Sink, SourceRecord } from './ports/sink.ts'
import { RecordMeta } from './record-meta.ts'
import type { TaskState } from './task-state.ts'

/** The heap that a kept record takes beside its bytes. */
const RECORD_BYTES = 512

/** Runs each record through a stage as one unit, and holds the open batch's rows and dead letters. */
export class Processor implements Context {
  step = ''
  streamTime: number
  /** Whether rows keep their origin. It changes only between batches. */
  traced = false
  readonly #source: Source
  readonly #from: ReadRequest
  readonly #state: TaskState
  readonly #sinks: Map<SinkStep, Sink>
  readonly #bufferOf: Map<Sink, RowBuffer>
  readonly #buffers: RowBuffer[]
  readonly #forward: Forward
  #deadLetters: DeadLetter[] = []
  #records = 0
  #keptBytes = 0

  constructor(
    source: Source,
    from: ReadRequest,
    streamTime: number,
    state: TaskState,
    sinks: Map<SinkStep, Sink>,
  ) {
    this.#source = source
    this.#from = from
    this.streamTime = streamTime
    this.#state = state
    this.#sinks = sinks
    const noted = [...sinks].find(([step]) => step.kind === 'upsert')?.[1]
    const open = (sink: Sink): RowBuffer => sink.buffer(sink === noted ? state.cache : undefined)
    this.#bufferOf = new Map([...new Set(sinks.values())].map((sink) => [sink, open(sink)]))
    this.#buffers = [...this.#bufferOf.values()]
    this.#forward = chain(source.next, this)
  }

  /** About how much memory the open batch's rows and dead letters take. */
  get bytes(): number {
    return this.#buffers.reduce((bytes, buffer) => bytes + buffer.bytes, this.#keptBytes)
  }

  /** How many records the open batch covers. */
  get records(): number {
    return this.#records
  }

  store(name: string): Store {
    return this.#state.stores.get(name)!
  }

  sink(step: SinkStep): Emit {
    const buffer = this.#bufferOf.get(this.#sinks.get(step)!)!
    return (key, columns) => buffer.stage(step, key, columns)
  }

  /** A record that throws leaves only a dead letter. `Trouble` and `Halt` leave nothing, and are thrown on. */
  process(record: RecordCursor): void {
    let origin: SourceRecord | undefined
    try {
      this.#run(record)
      if (this.traced) origin = this.#copy(record)
    } catch (error) {
      this.#undo(record, error)
      return
    }
    this.#records++
    this.#state.cache.keep()
    for (const buffer of this.#buffers) buffer.keep(origin)
  }

  /** Gets a full batch ready to be sealed, while the one before it commits. Returns whether that took any work. */
  presort(): boolean {
    return this.#state.cache.presort() || this.#buffers.some((buffer) => buffer.presort())
  }

  drain(): Pick<Batch, 'records' | 'rows' | 'deadLetters'> {
    const rows = new Map([...this.#bufferOf].map(([sink, buffer]) => [sink, buffer.drain()]))
    const drained = { records: this.#records, rows, deadLetters: this.#deadLetters }
    this.#deadLetters = []
    this.#records = this.#keptBytes = 0
    return drained
  }

  #run(record: RecordCursor): void {
    const source = this.#source
    const { bytes, keyStart, valueStart } = record
    this.step = 'decode key'
    const key = keyStart < 0 ? null : source.key.decode(bytes, keyStart, record.keyEnd)
    this.step = 'decode value'
    const value = valueStart < 0 ? null : source.value.decode(bytes, valueStart, record.valueEnd)
    const time = source.time === undefined || value === null ? record.timestamp : this.#eventTime(value, key)
    this.#forward(value, key, new RecordMeta(source.topic, this.#from.partition, time, record))
    if (time > this.streamTime) this.streamTime = time
  }

  #eventTime(value: unknown, key: unknown): number {
    this.step = 'time'
    const picked = this.#source.time!(value, key)
    const time = picked instanceof Date ? picked.getTime() : picked
    if (Number.isSafeInteger(time)) return time
    throw new MillraceError('TIME_INVALID', 'time must return whole epoch milliseconds or a valid Date')
  }

  #undo(record: RecordCursor, error: unknown): void {
    this.#state.cache.undo()
    for (const buffer of this.#buffers) buffer.undo()
    if (error instanceof Trouble || error instanceof Halt) throw error
    this.#records++
    const code = error instanceof MillraceError ? error.code : 'CALLBACK_THREW'
    this.#deadLetters.push({ ...this.#copy(record), step: this.step, code, reason: messageOf(error) })
  }

  /** The record's own bytes are freed with its batch. */
  #copy(record: RecordCursor): SourceRecord {
    const part = (start: number, end: number): Buffer | null =>
      start < 0 ? null : Buffer.from(record.bytes.subarray(start, end))
    const key = part(record.keyStart, record.keyEnd)
    const value = part(record.valueStart, record.valueEnd)
    const headers = record.keepHeaders()()
    this.#keptBytes += RECORD_BYTES + (key?.length ?? 0) + (value?.length ?? 0)
    for (const header of headers)
      this.#keptBytes += RECORD_BYTES + header.key.length + (header.value?.length ?? 0)
    const { topic, partition } = this.#from
    const { offset, timestamp } = record
    return { topic: topic.name, topicId: topic.id, partition, offset, timestamp, key, value, headers }
  }
}
