import { MillraceError } from '../error.ts'
import type { PressureSettings } from '../pressure/settings.ts'
import type { OptionSpec } from './options.ts'
import { MAX_BATCH, MIN_BATCH, PRESSURE_OPTIONS, type PressureOptions } from './pressure-options.ts'

/** Refuses options that contradict each other. */
export function pressureSettings(options: PressureOptions): PressureSettings {
  const { batchSize, minBatch, maxBatch } = options
  const settings = {
    partitionBytes: options.partitionMemory,
    partitionRecords: options.partitionRecords,
    pauseShare: options.pauseAt,
    resumeShare: options.resumeAt,
    maxWaitMs: options.maxWait,
    minBatch: batchSize ?? minBatch ?? Math.min(MIN_BATCH, maxBatch ?? Infinity),
    maxBatch: batchSize ?? maxBatch ?? Math.max(MAX_BATCH, minBatch ?? 0),
    slowCommitMs: options.slowCommit,
    busyShare: options.busyAt,
    sinkFailures: options.sinkFailures,
    rampMs: options.rampTime,
    retryBudget: options.retryBudget,
    lockMs: options.lockTimeout,
    statementMs: options.statementTimeout,
    recordAttempts: options.recordAttempts,
    floodShare: options.floodShare,
    floodCount: options.floodCount,
    holdLimit: options.holdLimit,
  }
  if (batchSize !== undefined && (minBatch ?? maxBatch) !== undefined) {
    refuse('--batch-size fixes what --min-batch and --max-batch let adapt. Remove one of them')
  }
  if (settings.minBatch > settings.maxBatch) refuse('--min-batch must not be above --max-batch')
  if (settings.resumeShare >= settings.pauseShare) refuse('--resume-at must be below --pause-at')
  if (settings.statementMs < 2 * settings.lockMs) {
    refuse(
      '--statement-timeout must be at least twice --lock-timeout, or a row that waits for a lock would count as failing',
    )
  }
  return settings
}

/** The settings where no option is given. */
export function defaultPressure(): PressureSettings {
  const specs: [string, OptionSpec][] = Object.entries(PRESSURE_OPTIONS)
  const values = specs.map(([name, spec]) => [name, spec.default && spec.parse(spec.default)])
  return pressureSettings(Object.fromEntries(values))
}

function refuse(message: string): never {
  throw new MillraceError('SETTING_INVALID', message)
}
