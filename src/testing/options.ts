import { count, duration, type Parse } from '../cli/option-values.ts'
import { ENGINE_OPTIONS, type EngineOptions, type OptionSpec } from '../cli/options.ts'
import { PRESSURE_OPTIONS, type PressureOptions } from '../cli/pressure-options.ts'
import { pressureSettings } from '../cli/pressure-settings.ts'
import { engineSettings } from '../cli/settings.ts'
import type { Topology } from '../dsl/graph.ts'
import type { EngineSettings } from '../engine/settings.ts'
import { MillraceError, messageOf } from '../error.ts'

const MOST_PARTITIONS = 1000
const MOST_WORKERS = 100

/** The flags of `millrace run` that tune the engine, in camel case: `{ batchSize: 1, cacheMemory: '4KB' }`. */
export type TestSettings = {
  [Name in Exclude<keyof (EngineOptions & PressureOptions), 'logLevel'>]?: string | number
}

/** How the workers run. */
export interface WorkerOptions {
  /** 1 unless given. */
  workers?: number
  settings?: TestSettings
}

/** How a test driver starts. */
export interface DriverOptions extends WorkerOptions {
  /** Of every topic, or by topic name. 1 unless given. */
  partitions?: number | Record<string, number>
  /** Where the clock starts, as a `Date` or epoch milliseconds. 2030-01-01 in UTC unless given. */
  now?: Date | number
  /** Whether the driver waits for async calls. If not, the test settles them, and then calls `settle`. */
  awaitCalls?: boolean
  /** How long, in real time, the driver waits for the next async call to end. `'4s'` unless given. */
  patience?: string
}

/** What differs after a restart. */
export interface RestartOptions extends WorkerOptions {
  /** Whether local state is gone, and must be restored from the changelog. */
  loseDisk?: boolean
  /** New code for the same application. */
  topology?: Topology
}

export function invalidInput(message: string): MillraceError {
  return new MillraceError('TEST_INPUT_INVALID', message)
}

/** Refuses a property that is not known, since a misspelt one would make a test pass that checks nothing. */
export function requireKnown(given: object, known: string[], what: string): void {
  if (typeof given !== 'object' || given === null) {
    throw invalidInput(`${what} must be an object, with any of ${known.join(', ')}`)
  }
  const unknown = Object.keys(given).find((name) => !known.includes(name))
  if (unknown !== undefined) throw invalidInput(`${what} cannot have "${unknown}". Use ${known.join(', ')}`)
}

export function millisecondsOf(span: string, what: string): number {
  return parsed(duration('0ms', '100y'), span, what)
}

export function epochOf(time: Date | number, what: string): number {
  const epoch = time instanceof Date ? time.getTime() : time
  if (Number.isSafeInteger(epoch) && epoch >= 0) return epoch
  throw invalidInput(`${what} must be a Date or whole milliseconds, from 1970 on`)
}

export function partitionsOf({ partitions = 1 }: DriverOptions, topic: string): number {
  const given = typeof partitions === 'object' ? new Map(Object.entries(partitions)).get(topic) : partitions
  return parsed(count(MOST_PARTITIONS), given ?? 1, `the partitions of ${topic}`)
}

export function workersOf({ workers = 1 }: WorkerOptions): number {
  return parsed(count(MOST_WORKERS), workers, 'workers')
}

export function settingsOf({ settings = {} }: WorkerOptions): EngineSettings {
  const { logLevel: _, ...specs }: Record<string, OptionSpec> = { ...ENGINE_OPTIONS, ...PRESSURE_OPTIONS }
  requireKnown(settings, Object.keys(specs), 'settings')
  const values = Object.entries(specs).map(([name, spec]) => {
    const given = settings[name as keyof TestSettings] ?? spec.default
    return [name, given === undefined ? undefined : parsed(spec.parse, given, `the setting ${name}`)]
  })
  const options = Object.fromEntries(values)
  const mode = { untilCaughtUp: false, failFast: true, commitsAtOnce: true }
  return engineSettings(options, pressureSettings(options), mode)
}

function parsed<T>(parse: Parse<T>, given: string | number, what: string): T {
  try {
    return parse(String(given))
  } catch (error) {
    throw invalidInput(`${what} cannot be ${given}. ${messageOf(error)}`)
  }
}
