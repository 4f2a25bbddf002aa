import { vi } from 'vitest'
import { Cache } from '../../src/state/cache.ts'
import { type DriverOptions, type TestRecord, testDriver } from '../../src/testing/index.ts'
import { Random } from '../simulation/world/random.ts'
import { randomTopology } from './random-topology.ts'

const NOW = 1_000_000
const ROUNDS = 4

/** By topic. All of a round is in the topics before any of it is read. */
type Round = Map<string, TestRecord[]>

/** Times are 250 ms apart on average, with ties, and some are up to ten seconds out of order. */
function randomInput(random: Random, topics: string[]): Round[] {
  const keys = random.pick([2, 8, 30])
  let clock = NOW / 2
  const record = () => {
    clock += 250 * random.integer(0, 2)
    return {
      key: `k${random.integer(1, keys)}`,
      value: random.chance(0.05) ? null : random.integer(1, 999),
      time: clock - (random.chance(0.2) ? 250 * random.integer(1, 40) : 0),
    }
  }
  return Array.from({ length: ROUNDS }, () => {
    const round: Round = new Map(topics.map((topic) => [topic, []]))
    for (let left = random.integer(1, 40); left > 0; left--) round.get(random.pick(topics))!.push(record())
    return round
  })
}

function randomWorkers(random: Random): DriverOptions {
  const size = () => random.pick(['4KB', '16KB', '1MB'])
  const batchSize = random.pick([1, 2, 7, 1000])
  const settings = {
    batchSize,
    cacheMemory: size(),
    batchMemory: size(),
    partitionRecords: random.pick([1, 5, 1000]),
  }
  return { workers: random.integer(1, 4), settings }
}

/** These inputs are too small to leave the waste that a purge waits for. */
function purgeEagerly() {
  const { purge } = Cache.prototype
  return vi.spyOn(Cache.prototype, 'purge').mockImplementation(function (this: Cache) {
    purge.call(this, 1)
  })
}

/** The results of a seed's topology on that seed's input. Variant 0 has the defaults, and no restart. */
export async function resultsOf(seed: number, variant: number): Promise<Record<string, unknown[]>> {
  const { topology, topics, partitions, readers } = randomTopology(seed)
  const random = new Random(1000 * seed + variant)
  const isVaried = variant > 0
  // With several topics, input that comes one record at a time would interleave in another way.
  const isLive = isVaried && topics.length === 1 && random.chance(0.3)
  using _purges = isVaried ? purgeEagerly() : undefined
  await using driver = await testDriver(topology, {
    partitions,
    now: NOW,
    ...(isVaried && randomWorkers(random)),
  })
  const maybeRestart = async () => {
    if (isVaried && random.chance(0.3))
      await driver.restart({ loseDisk: random.chance(0.5), ...randomWorkers(random) })
  }
  for (const round of randomInput(new Random(-seed), topics)) {
    for (const [topic, records] of round) {
      for (let at = 0; at < records.length; ) {
        const part = records.slice(at, at + (isVaried ? random.integer(1, 8) : Infinity))
        await (isLive ? driver.send(topic, part) : driver.queue(topic, part))
        at += part.length
      }
    }
    await maybeRestart()
    await driver.settle()
    await maybeRestart()
  }
  await driver.advance('1h')
  const deadLetters = driver
    .deadLetters()
    .map(({ step, code }) => `${code} at ${step}`)
    .sort()
  return { ...Object.fromEntries(readers.entries().map(([name, read]) => [name, read(driver)])), deadLetters }
}
