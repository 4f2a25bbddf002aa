import { availableParallelism, cpus } from 'node:os'
import { join } from 'node:path'
import { run } from '../test/support/run.ts'
import { javaHome, jdkVersion, postgresBin } from '../test/support/tools.ts'
import { CHARGES } from './jobs/charges.ts'
import { PRODUCT_COUNTS } from './jobs/product-counts.ts'
import { HOPPING, SESSION, TUMBLING } from './jobs/windows.ts'
import { nexmark } from './nexmark/scenario.ts'
import { type Options, readArguments } from './options.ts'
import { batches } from './scenarios/batches.ts'
import { burst } from './scenarios/burst.ts'
import { calls } from './scenarios/calls.ts'
import { changelog } from './scenarios/changelog.ts'
import { distance } from './scenarios/distance.ts'
import { feed } from './scenarios/feed.ts'
import { hotKey } from './scenarios/hot-key.ts'
import { idle } from './scenarios/idle.ts'
import { inputs } from './scenarios/inputs.ts'
import { interfaces } from './scenarios/interfaces.ts'
import { JOIN_SCENARIOS } from './scenarios/joins.ts'
import { latency } from './scenarios/latency.ts'
import { memory } from './scenarios/memory.ts'
import { metrics } from './scenarios/metrics.ts'
import { moves } from './scenarios/moves.ts'
import { output } from './scenarios/output.ts'
import { restore } from './scenarios/restore.ts'
import { sink } from './scenarios/sink.ts'
import { spool } from './scenarios/spool.ts'
import { throughput } from './scenarios/throughput.ts'
import { timers } from './scenarios/timers.ts'
import { windows } from './scenarios/windows.ts'

const SCENARIOS: Record<string, (options: Options) => Promise<unknown>> = {
  throughput: (options) => throughput(options, 1),
  scaled: (options) => throughput(options, 2),
  repartition: (options) => output(options, PRODUCT_COUNTS),
  map: (options) => output(options, CHARGES),
  calls,
  latency,
  memory,
  metrics,
  restore,
  changelog,
  moves,
  idle,
  spool,
  burst,
  tumbling: (options) => windows(options, TUMBLING, 12_000_000),
  hopping: (options) => windows(options, HOPPING, 4_000_000),
  session: (options) => windows(options, SESSION, 5_000_000),
  ...JOIN_SCENARIOS,
  'hot-key': hotKey,
  nexmark,
  inputs,
  interfaces,
  distance,
  sink,
  timers,
  batches,
  feed,
}

const { scenarios, options } = readArguments(Object.keys(SCENARIOS), ['throughput', 'latency'])
if (process.platform !== 'linux') throw new Error('The benchmark reads /proc, so it runs only on Linux.')

const postgres = (await run(join(await postgresBin(), 'postgres'), ['--version'])).trim()
const machine = `${availableParallelism()} cores of ${cpus()[0]?.model}`
console.log(`${machine}; Node ${process.version}; JDK ${jdkVersion(await javaHome())}; ${postgres}`)

for (const name of scenarios) await SCENARIOS[name]!(options)
