import type { Columns, CustomStep, SinkRecord } from '../../dsl/sinks.ts'
import type { RowBuffer } from '../../engine/ports/sink.ts'
import { Halt, MillraceError, messageOf, Trouble, Unreachable } from '../../error.ts'
import { ByteWriter } from '../../state/byte-writer.ts'
import { writeEntry } from '../../state/entries.ts'
import { Span } from '../../state/span.ts'
import { ValueCodec } from '../../state/value-codec.ts'
import { LentSql } from './lent-sql.ts'
import type { Attempt, Commit, Fault, PostgresSink } from './postgres-sink.ts'
import { entryOf, type Row } from './row.ts'
import { WRITES } from './row-bytes.ts'
import { explainUntraced, untraced } from './row-failures.ts'
import { type Encoder, SinkBuffer } from './sink-buffer.ts'

/** The most records in one call of `write`. */
const MAX_RECORDS = 5000
const NO_KEY = new Span()

type AnyRecord = SinkRecord<unknown, unknown>
type Packed = [value: unknown, key: unknown, time: number, topic: string, partition: number, offset: number]

/** A `write` threw, as a callback may for a bad record. */
export class WriteThrew extends Error {
  readonly fault: Fault

  constructor(cause: unknown) {
    super('the write of a sink threw')
    this.fault = {
      code: cause instanceof MillraceError ? cause.code : 'CALLBACK_THREW',
      reason: messageOf(cause),
    }
  }
}

/** Runs the user's SQL in the commit. Records wait as bytes, so each call of `write` gets copies of its own. */
export class CustomSink implements PostgresSink, Encoder {
  readonly name: string
  readonly doing: string
  readonly writesAtOnce = true
  readonly #step: CustomStep
  readonly #codec = new ValueCodec()
  readonly #value = new ByteWriter(256)
  readonly #span = new Span()

  constructor(step: CustomStep) {
    this.name = `sink ${step.name}`
    this.doing = `run sink ${step.name}`
    this.#step = step
  }

  buffer(): RowBuffer {
    return new SinkBuffer(this, () => 'list')
  }

  encode(output: ByteWriter, _step: unknown, _key: unknown, record: Columns | null): void {
    const { value, key, time, topic, partition, offset } = record as AnyRecord
    const bytes = this.#value
    bytes.bytes[0] = WRITES
    bytes.length = 1
    bytes.append(this.#codec.encode([value, key, time, topic, partition, offset] satisfies Packed))
    writeEntry(output, NO_KEY, this.#span.within(bytes, 0, bytes.length))
  }

  async writeAtOnce(commit: Commit, rows: Row[]): Promise<void> {
    await commit.pipeline.drain()
    await this.#write(commit, rows).catch((error) =>
      Promise.reject(
        error instanceof WriteThrew ? untraced(error.fault) : explainUntraced(error, this.doing),
      ),
    )
    commit.tally.add(this.name, { written: rows.length })
  }

  async attempt(commit: Commit, rows: Row[]): Promise<Attempt> {
    // Its statements may lean on a deferred constraint, so those are checked only after the last.
    await commit.pipeline.ask({ text: 'set constraints all deferred' })
    await this.#write(commit, rows)
    await commit.pipeline.ask({ text: 'set constraints all immediate' })
    return { stale: 0, faults: new Map() }
  }

  async #write({ pipeline, terms }: Commit, rows: Row[]): Promise<void> {
    for (let at = 0; at < rows.length; at += MAX_RECORDS) {
      const records = rows.slice(at, at + MAX_RECORDS).map((row) => this.#decode(row))
      const lent = new LentSql(pipeline.transaction, this.name, terms.statementMs)
      await lent
        .to((sql) => this.#step.write(sql, records))
        .catch((error) =>
          Promise.reject(
            lent.hasFailedWith(error) || isNoRecordsFault(error) ? error : new WriteThrew(error),
          ),
        )
    }
  }

  #decode(row: Row): AnyRecord {
    const { value: bytes } = entryOf(row)
    const packed = this.#codec.decode(this.#span.within(bytes, bytes.start + 1, bytes.end))
    const [value, key, time, topic, partition, offset] = packed as Packed
    return { value, key, time, topic, partition, offset }
  }
}

function isNoRecordsFault(error: unknown): boolean {
  return error instanceof Trouble || error instanceof Halt || error instanceof Unreachable
}
