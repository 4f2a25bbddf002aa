import type { SinkStep } from '../dsl/sinks.ts'
import type { Backlog } from '../operators/agenda.ts'
import type { Cache } from '../state/cache.ts'
import type { Batch, Cause, DeadLetter, Replayed } from './ports/ledger.ts'
import type { OutputBuffer } from './ports/output.ts'
import type { RowBuffer, Sink, SourceRecord } from './ports/sink.ts'

/** The heap that a kept record takes beside its bytes. */
const RECORD_BYTES = 512

/** What a task has done since its last seal. The running unit's part is kept or undone as a whole. */
export class OpenBatch {
  /** How many units it covers. */
  records = 0
  /** How many of those have left their record for a later unit. The flood guard must not count it twice. */
  deferred = 0
  readonly backlogs: Backlog[] = []
  readonly output: OutputBuffer | undefined
  readonly #cache: Cache
  readonly #sinks: Map<SinkStep, Sink>
  readonly #bufferOf: Map<Sink, RowBuffer>
  readonly #buffers: RowBuffer[]
  #deadLetters: DeadLetter[] = []
  #replayed: Replayed[] = []
  #keptBytes = 0
  #stepCounts: NonNullable<Batch['stepCounts']> = {}
  /** The accounts of the steps that the running unit has left work with. */
  readonly #deferring: string[] = []

  constructor(cache: Cache, sinks: Map<SinkStep, Sink>, output: OutputBuffer | undefined) {
    this.#cache = cache
    this.#sinks = sinks
    this.output = output
    const noted = [...sinks].find(([step]) => step.kind === 'upsert')?.[1]
    const open = (sink: Sink): RowBuffer => sink.buffer(sink === noted ? cache : undefined)
    this.#bufferOf = new Map([...new Set(sinks.values())].map((sink) => [sink, open(sink)]))
    this.#buffers = [...this.#bufferOf.values()]
  }

  /** About how much memory it takes. */
  get bytes(): number {
    const others = this.#keptBytes + this.#cache.changedBytes + (this.output?.bytes ?? 0)
    return this.#buffers.reduce((bytes, buffer) => bytes + buffer.bytes, others)
  }

  rowsOf(step: SinkStep): RowBuffer {
    return this.#bufferOf.get(this.#sinks.get(step)!)!
  }

  /** Ends the running unit. With an `origin`, its rows can be traced to it. */
  keep(origin: SourceRecord | undefined): void {
    const placed = origin && this.#place(origin)
    this.#cache.keep()
    for (const buffer of this.#buffers) buffer.keep(placed)
    this.output?.keep()
    this.records++
    if (this.backlogs.length > 0) this.#keepDeferred()
  }

  /** Takes back what the running unit has done. */
  undo(): void {
    this.#cache.undo()
    for (const buffer of this.#buffers) buffer.undo()
    this.output?.undo()
    for (const backlog of this.backlogs) backlog.undo()
    this.#deferring.length = 0
  }

  defer(account: string): void {
    this.#deferring.push(account)
  }

  count(account: string, outcome: string): void {
    this.#stepCounts[account] ??= {}
    const counts = this.#stepCounts[account]
    counts[outcome] = (counts[outcome] ?? 0) + 1
  }

  /** For the running unit, which must then be kept. */
  addDeadLetter(origin: SourceRecord, cause: Cause): void {
    this.#deadLetters.push({ ...this.#place(origin), ...cause })
  }

  addReplayed(replayed: Replayed): void {
    this.#replayed.push(replayed)
  }

  /** Gets a full batch ready to be sealed, while the one before it commits. Returns whether that took any work. */
  presort(): boolean {
    return this.#cache.presort() || this.#buffers.some((buffer) => buffer.presort())
  }

  drain(): Pick<Batch, 'records' | 'rows' | 'deadLetters' | 'replayed' | 'stepCounts' | 'output'> {
    const rows = new Map([...this.#bufferOf].map(([sink, buffer]) => [sink, buffer.drain()]))
    const drained = {
      records: this.records,
      rows,
      deadLetters: this.#deadLetters,
      replayed: this.#replayed,
      stepCounts: this.#stepCounts,
      output: this.output?.drain(),
    }
    this.#deadLetters = []
    this.#replayed = []
    this.#stepCounts = {}
    this.records = this.deferred = this.#keptBytes = 0
    return drained
  }

  #keepDeferred(): void {
    for (const backlog of this.backlogs) backlog.keep()
    if (this.#deferring.length === 0) return
    this.deferred++
    for (const account of this.#deferring) this.count(account, 'accepted')
    this.#deferring.length = 0
  }

  #place(origin: SourceRecord): SourceRecord & Pick<DeadLetter, 'index'> {
    const { key, value, headers } = origin
    this.#keptBytes += RECORD_BYTES + (key?.length ?? 0) + (value?.length ?? 0)
    for (const header of headers)
      this.#keptBytes += RECORD_BYTES + header.key.length + (header.value?.length ?? 0)
    return Object.assign(origin, { index: this.records - this.deferred })
  }
}
