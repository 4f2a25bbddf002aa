import { defaultPressure } from '../../src/cli/pressure-settings.ts'
import type { EngineSettings } from '../../src/engine/settings.ts'
import { generateInput, type InputShape, type PartitionInput } from './workload/input.ts'
import { FAULTS } from './world/faults.ts'
import type { Random } from './world/random.ts'
import type { Weather } from './world/world.ts'

/** All that a seed decides before its run starts. */
export interface Scenario {
  /** Whether it runs the topology with repartitions and Kafka output. */
  isRelay: boolean
  /** Whether joins take the relay's place. */
  hasJoins?: boolean
  /** Whether the relay's partitions turn idle within the run. */
  turnsIdle: boolean
  /** The limit of a lane, if the relay calls a service on its way. */
  maxPerKey: number | undefined
  outboxBytes: number
  inputs: PartitionInput[]
  settings: EngineSettings
  weather: Weather
  workers: number
  batchesPerFetch: number
  sessionMs: number
  /** How long input arrives and faults strike. */
  stormMs: number
  /** In how many bursts the input arrives. */
  bursts: number
}

const KB = 1024

export function scenarioOf(random: Random, isRelay: boolean): Scenario {
  const kind = isRelay
    ? 'relay'
    : random.pick(['busy', 'busy', 'busy', 'busy', 'heavy', 'heavy', 'wide'] as const)
  const isWide = kind === 'wide'
  const topics = kind === 'busy' && random.chance(0.3) ? ['orders', 'refunds'] : ['orders']
  const mishaps = {
    mishapShare: random.pick([0.01, 0.05, 0.2]),
    hasRejections: !isRelay && random.chance(0.3),
  }
  const inputs = topics.flatMap((topic) => {
    const length = random.integer(1, { relay: 3, busy: 6, heavy: 2, wide: 1 }[kind])
    const shape = { ...sizesOf(kind, random), ...mishaps }
    return Array.from({ length }, (_, partition) => generateInput(random, shape, topic, partition))
  })
  // A fault can hide another, so each seed leaves some kinds out.
  const share = random.pick([0.15, 0.5, 0.5, 0.9])
  return {
    isRelay,
    turnsIdle: isRelay && random.chance(0.5),
    maxPerKey: isRelay && random.chance(0.5) ? random.pick([2, 20, 1000]) : undefined,
    outboxBytes: random.spread(10 * KB, 4000 * KB),
    inputs,
    settings: {
      ...defaultPressure(),
      ...(random.chance(0.5) && pressureOf(random, isWide)),
      commitAgeMs: random.spread(5, 2000),
      cacheBytes: isWide ? random.spread(100 * KB, 8000 * KB) : random.spread(KB, 2000 * KB),
      batchBytes: isWide ? random.spread(400 * KB, 8000 * KB) : random.spread(KB, 2000 * KB),
      queueBytes: random.spread(KB, 1000 * KB),
      shutdownMs: random.spread(500, 20_000),
      untilCaughtUp: false,
      failFast: false,
    },
    weather: {
      faults: new Set(
        FAULTS.filter((fault) => random.chance(isRelay && fault === 'ledger failover' ? share / 2 : share)),
      ),
      intensity: random.spread(0.5, 3),
      latencyMs: random.spread(0.2, 30),
      workMs: random.spread(0.005, 0.5),
    },
    workers: random.integer(1, 3),
    batchesPerFetch: Math.ceil(random.spread(0.5, 50)),
    sessionMs: random.spread(1000, 10_000),
    stormMs: random.spread(5000, 40_000),
    bursts: isWide ? random.integer(1, 6) : random.integer(10, 60),
  }
}

/** Limits that this little input reaches. */
function pressureOf(random: Random, isWide: boolean): Partial<EngineSettings> {
  return {
    partitionBytes: random.spread(KB, 500 * KB),
    partitionRecords: random.spread(10, 5000),
    maxWaitMs: random.spread(100, 10_000),
    minBatch: isWide ? 500 : 5,
    maxBatch: isWide ? 3000 : random.integer(5, 200),
    slowCommitMs: random.spread(20, 2000),
    retryBudget: random.integer(2, 50),
  }
}

function sizesOf(kind: string, random: Random): Omit<InputShape, 'mishapShare' | 'hasRejections'> {
  // Enough keys for a commit to take several disk transactions, and enough records for a task to be behind.
  if (kind === 'wide')
    return { records: 3000, keys: 1500, ballast: random.pick([0, 200]), recordsPerAppend: 800 }
  // Enough state for the changelog to be compacted, into a snapshot of many chunks.
  if (kind === 'heavy')
    return { records: 350, keys: random.integer(40, 150), ballast: 8 * KB, recordsPerAppend: 12 }
  return { records: random.integer(30, 150), keys: random.integer(1, 30), ballast: 8, recordsPerAppend: 8 }
}
