import type { PressureSettings } from './settings.ts'

// What a sound server may take. The main benchmark's takes about a quarter of this.
const COMMIT_MS = 100
const ROW_MS = 0.01
const BYTE_MS = 1000 / (50 * 1024 * 1024)

/** The gauge reads the last so many commits, of those that ended within this time. */
const WINDOW_COMMITS = 20
const WINDOW_MS = 10_000

/** The size of one commit. */
export interface Load {
  records: number
  rows: number
  bytes: number
}

export interface Sample {
  records: number
  ms: number
  /** The time that its size does not explain. Mostly negative. */
  excessMs: number
  /** How long the sink had nothing to do before it. */
  idleMs: number
  /** Whether the next batch was full before it ended. */
  keptWaiting: boolean
  endedAt: number
}

export interface SinkReading {
  /** The share of time spent committing. */
  utilisation: number
  /** The 95th percentile of the time that a commit's size does not explain. */
  excessMs: number
  /** The share of commits behind which a full batch was waiting. */
  pendingShare: number
  /** What is wrong, if anything is. */
  strain: Strain | undefined
}

export type Strain = 'throttling' | 'latency' | 'saturation'

/** Tells a sink that is in trouble from one that is merely busy, by the commits that tasks share. */
export class SinkGauge {
  readonly #settings: Pick<PressureSettings, 'slowCommitMs' | 'busyShare'>
  readonly #samples: Sample[] = []
  #running: { load: Load; since: number; idleMs: number } | undefined
  #throttledAt = -Infinity

  constructor(settings: Pick<PressureSettings, 'slowCommitMs' | 'busyShare'>) {
    this.#settings = settings
  }

  began(now: number, load: Load, idleMs: number): void {
    this.#running = { load, since: now, idleMs }
  }

  committed(now: number, keptWaiting: boolean): Sample {
    const { load, since, idleMs } = this.#running!
    const ms = now - since
    const sample = {
      records: load.records,
      ms,
      excessMs: ms - explainedMs(load),
      idleMs,
      keptWaiting,
      endedAt: now,
    }
    this.#running = undefined
    if (this.#samples.push(sample) > WINDOW_COMMITS) this.#samples.shift()
    return sample
  }

  failed(): void {
    this.#running = undefined
  }

  /** A lock was not to be had, or a connection. */
  throttled(now: number): void {
    this.#throttledAt = now
  }

  read(now: number): SinkReading {
    const { slowCommitMs, busyShare } = this.#settings
    const samples = this.#samples.filter(({ endedAt }) => now - endedAt < WINDOW_MS)
    const total = (of: (sample: Sample) => number): number => samples.reduce((sum, each) => sum + of(each), 0)
    const busyMs = total(({ ms }) => ms)
    const utilisation = busyMs && busyMs / (busyMs + total(({ idleMs }) => idleMs))
    const pendingShare = samples.length && total(({ keptWaiting }) => Number(keptWaiting)) / samples.length
    const sorted = samples.map(({ excessMs }) => excessMs).sort((a, b) => a - b)
    const running = this.#running ? now - this.#running.since - explainedMs(this.#running.load) : 0
    const excessMs = Math.max(0, sorted[Math.ceil(0.95 * sorted.length) - 1] ?? 0, running)
    // Live input and a backlog can both keep a sound server busy all the time.
    const isSaturated =
      utilisation >= busyShare && pendingShare >= 0.5 && total((sample) => sample.excessMs) >= slowCommitMs

    let strain: Strain | undefined
    if (now - this.#throttledAt < slowCommitMs) strain = 'throttling'
    else if (excessMs >= slowCommitMs) strain = 'latency'
    else if (isSaturated) strain = 'saturation'
    return { utilisation, excessMs, pendingShare, strain }
  }
}

function explainedMs({ rows, bytes }: Load): number {
  return COMMIT_MS + rows * ROW_MS + bytes * BYTE_MS
}
