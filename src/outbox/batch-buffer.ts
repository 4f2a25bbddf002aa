import type { Clock } from '../engine/ports/clock.ts'
import type { Header } from '../engine/ports/log.ts'
import type { Destination, Output, OutputBuffer } from '../engine/ports/output.ts'
import { MillraceError } from '../error.ts'
import { BatchWriter, fieldsSize, loneBatchSize } from '../kafka/record-batch/writer.ts'
import type { Span } from '../state/span.ts'
import { type AddressedBatch, compactBatch, encodeOutput, FULL_BATCH_BYTES } from './encoded-output.ts'

/** About what a record takes beside its fields. */
const FRAMING_BYTES = 8
/** One large lane in the last batch must not give each of many lanes as much. */
const MAX_HEAD_START = 2 * 1024 * 1024

/** The records for one partition. */
interface Lane {
  writer: BatchWriter
  /** The last unit that wrote here. */
  unit: number
}

/** Encodes a task's output straight into record batches. */
export class BatchBuffer implements OutputBuffer {
  bytes = 0
  readonly #clock: Clock
  /** By topic name, and then by partition. */
  readonly #lanes = new Map<string, (Lane | undefined)[]>()
  /** The first `#touchedCount` are those of the running unit. */
  #touched: Lane[] = []
  #touchedCount = 0
  #unit = 0
  /** Lanes start with room for twice their average size of last time, which spares the copies of growing. */
  #laneBytes = 0
  #keptBytes = 0
  /** A time that has passed, which spares most records a look at the clock. */
  #lately: number

  constructor(clock: Clock) {
    this.#clock = clock
    this.#lately = clock.now()
  }

  stage(
    to: Destination,
    partition: number,
    key: Span | null,
    value: Span | null,
    timestamp: number,
    headers: readonly Header[],
  ): void {
    const { maxBatchBytes, needsKey, maxAgeMs, maxLeadMs } = to.limits
    const fields = fieldsSize(key, value, headers)
    if (loneBatchSize(fields) > maxBatchBytes) throw tooLarge(to, loneBatchSize(fields))
    if (key === null && needsKey) throw keyless(to)
    if (timestamp - this.#lately > maxLeadMs || maxAgeMs !== Number.POSITIVE_INFINITY)
      this.#checkTime(to, timestamp)

    const lane = this.#lanes.get(to.name)?.[partition] ?? this.#openLane(to, partition)
    if (lane.unit !== this.#unit) {
      lane.unit = this.#unit
      lane.writer.mark()
      this.#touched[this.#touchedCount++] = lane
    }
    lane.writer.append(key, value, timestamp, headers, fields, Math.min(maxBatchBytes, FULL_BATCH_BYTES))
    this.bytes += fields + FRAMING_BYTES
  }

  keep(): void {
    if (this.#touchedCount === 0) return
    this.#touchedCount = 0
    this.#keptBytes = this.bytes
    this.#unit++
  }

  undo(): void {
    for (let i = 0; i < this.#touchedCount; i++) this.#touched[i]!.writer.rollBack()
    this.bytes = this.#keptBytes
    this.keep()
  }

  drain(): Output | undefined {
    this.undo()
    const batches: AddressedBatch[] = []
    let records = 0
    for (const [topic, lanes] of this.#lanes) {
      for (const [partition, lane] of lanes.entries()) {
        for (const run of lane?.writer.runs() ?? []) {
          batches.push({ topic, partition, batch: compactBatch(run) })
          records += run.count
        }
      }
    }
    const writers = [...this.#lanes.values()].flat().flatMap((lane) => lane?.writer ?? [])
    for (const writer of writers) writer.free()
    this.#laneBytes = Math.ceil(this.bytes / Math.max(writers.length, 1))
    this.#lanes.clear()
    this.#touched = []
    this.bytes = this.#keptBytes = this.#unit = 0
    if (records === 0) return undefined
    const encoded = encodeOutput(batches)
    return { records, bytes: encoded.length, encoded }
  }

  #openLane({ name, partitions }: Destination, partition: number): Lane {
    const lanes = this.#lanes.get(name) ?? new Array<Lane | undefined>(partitions).fill(undefined)
    this.#lanes.set(name, lanes)
    lanes[partition] = { writer: new BatchWriter(Math.min(2 * this.#laneBytes, MAX_HEAD_START)), unit: -1 }
    return lanes[partition]
  }

  #checkTime({ name, limits }: Destination, timestamp: number): void {
    this.#lately = this.#clock.now()
    const lead = timestamp - this.#lately
    // Kafka checks no record that has no timestamp.
    if (timestamp === -1 || (lead <= limits.maxLeadMs && -lead <= limits.maxAgeMs)) return
    const [side, limit] = lead > 0 ? ['after', limits.maxLeadMs] : ['before', limits.maxAgeMs]
    throw new MillraceError(
      'TIMESTAMP_REFUSED',
      `The timestamp ${timestamp} lies more than ${limit} ms ${side} the present, which the topic "${name}" ` +
        `refuses. Correct the time, or raise the topic's message.timestamp.${side}.max.ms.`,
    )
  }
}

function tooLarge({ name, limits }: Destination, size: number): MillraceError {
  return new MillraceError(
    'RECORD_TOO_LARGE',
    `The record takes ${size} bytes, and the topic "${name}" takes ${limits.maxBatchBytes}. ` +
      "Write less, or raise the topic's max.message.bytes.",
  )
}

function keyless({ name }: Destination): MillraceError {
  return new MillraceError(
    'KEY_MISSING',
    `The topic "${name}" is compacted, and so needs a key. Give the record one.`,
  )
}
