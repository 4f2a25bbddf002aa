import { BatchSize } from './batch-size.ts'
import type { PressureSettings } from './settings.ts'
import { type Load, SinkGauge, type SinkReading, type Strain } from './sink-gauge.ts'

/** A strained sink rests for this share of each commit's time. */
const REST_SHARE = 0.25
const MAX_REST_MS = 1000

export interface SinkFigures {
  utilisation: number
  batchLimit: number
  reductions: number
  throttles: number
}

/** Turns what the sink reports into the size of the next commit, and the time at which it may start. */
export class Throttle {
  /** No commit starts before this. */
  restsUntil = 0
  /** An operator's batch size, in place of the one that adapts. */
  fixedRecords: number | undefined
  /** The last strain, until the sink has shown none for the length of a ramp. */
  strain: Strain | undefined
  readonly #settings: PressureSettings
  readonly #gauge: SinkGauge
  readonly #size: BatchSize
  #records = 0
  #throttles = 0
  #strainedAt = 0
  #recoveredAt = -Infinity

  constructor(settings: PressureSettings) {
    this.#settings = settings
    this.#gauge = new SinkGauge(settings)
    this.#size = new BatchSize(settings)
  }

  /** How many records the next commit may have. Over a ramp, the limit grows by a steady factor. */
  batchRecords(now: number): number {
    const records = this.fixedRecords ?? this.#size.records
    if (!this.isRamping(now)) return records
    const { minBatch, maxBatch } = this.#settings
    return Math.min(records, Math.floor(minBatch * (maxBatch / minBatch) ** this.#ramp(now)))
  }

  figures(now: number): SinkFigures {
    return {
      utilisation: this.#gauge.read(now).utilisation,
      batchLimit: this.batchRecords(now),
      reductions: this.#size.reductions,
      throttles: this.#throttles,
    }
  }

  isRamping(now: number): boolean {
    return this.#ramp(now) < 1
  }

  began(now: number, load: Load): void {
    this.#records = load.records
    // A rest is not the sink's own idleness. If it counted, the remedy would hide the cause.
    this.#gauge.began(now, load, Math.max(0, now - this.restsUntil))
  }

  committed(now: number, keptWaiting: boolean): void {
    const sample = this.#gauge.committed(now, keptWaiting)
    this.#size.committed(sample)
    const share = Math.max(this.strain ? REST_SHARE : 0, 1 - this.#ramp(now))
    this.restsUntil = now + Math.min(MAX_REST_MS, share * sample.ms)
  }

  /** `shrinks` says whether a smaller commit might have worked. */
  failed(now: number, shrinks: boolean): void {
    this.#gauge.failed()
    if (shrinks) this.#size.failed(this.#records)
    this.restsUntil = now
  }

  throttled(now: number): void {
    this.#throttles++
    this.#gauge.throttled(now)
  }

  /** Starts a ramp. */
  recovered(now: number): void {
    this.#recoveredAt = now
  }

  /** Reads the gauge, and brings `strain` up to date. */
  look(now: number): SinkReading {
    const reading = this.#gauge.read(now)
    if (reading.strain) this.#strainedAt = now
    if (reading.strain || now - this.#strainedAt >= this.#settings.rampMs) this.strain = reading.strain
    return reading
  }

  #ramp(now: number): number {
    return Math.min(1, (now - this.#recoveredAt) / this.#settings.rampMs)
  }
}
