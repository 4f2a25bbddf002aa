import { setImmediate } from 'node:timers/promises'
import { messageOf } from '../../src/error.ts'
import { Recount, unrestOf } from './checks.ts'
import { Cluster } from './cluster.ts'
import { JoinsCheck } from './joins-check.ts'
import { RelayCheck } from './relay-check.ts'
import { scenarioOf } from './scenario.ts'
import { Slot } from './slot.ts'
import { scheduleStorm } from './storm.ts'
import { IDLE_AFTER_MS, REMINDER_MS } from './workload/relay.ts'
import type { Tally } from './world/faults.ts'
import { Random } from './world/random.ts'
import { RightHalt, World } from './world/world.ts'

/** Each seed that is a multiple of this runs the relay. */
export const RELAY_EVERY = 4
/** From this seed on, joins run on the relay's input and faults. */
export const FIRST_JOINS_SEED = 100_000_000
const SLOTS = 4
/** Longer than a freeze, a restart and the server's timeout for an abandoned transaction together. */
const RECOVERY_MS = 180_000
const LOOK_MS = 250

/** Runs one seed. If a promise is broken, the error says how to replay it. */
export async function simulate(seed: number, trace?: (line: string) => void): Promise<Tally> {
  // A run never returns to the event loop by itself.
  await setImmediate()
  const random = new Random(seed)
  const hasJoins = seed >= FIRST_JOINS_SEED
  const scenario = scenarioOf(random, hasJoins || seed % RELAY_EVERY === 0)
  if (hasJoins) Object.assign(scenario, { hasJoins, turnsIdle: false })
  const world = new World(random, scenario.weather)
  world.trace = trace
  try {
    const cluster = new Cluster(world, scenario)
    const check = new (hasJoins ? JoinsCheck : scenario.isRelay ? RelayCheck : Recount)(cluster)
    await play(cluster, check).catch((failure) => {
      if (check instanceof RelayCheck) check.checkSoFar()
      if (!(failure instanceof RightHalt)) throw failure
    })
    return world.tally
  } catch (cause) {
    const replay = `npm run simulate -- --seeds 1 --from ${seed} --trace`
    throw new Error(`seed ${seed} failed: ${messageOf(cause)}\nReplay it with: ${replay}`, { cause })
  }
}

async function play(cluster: Cluster, check: { checkEnd(): void }): Promise<void> {
  const { world, scenario, coordinator, partitions } = cluster
  const slots = Array.from({ length: SLOTS }, (_, index) => new Slot(cluster, index))
  for (const slot of slots.slice(0, scenario.workers)) slot.start()
  scheduleStorm(cluster, slots)
  await world.run(scenario.stormMs + 200)

  world.calm()
  await world.run(RECOVERY_MS, () => !coordinator.isRebalancing)
  // This ends any double assignment.
  coordinator.rebalance()
  await settle(cluster, slots)

  if (scenario.turnsIdle && world.random.chance(0.3)) await fallQuiet(cluster, slots)
  // The probe meets either the state that the workers hold, or what a new one restores from the ledger.
  if (world.random.chance(0.5)) {
    await stopAll(cluster, slots)
    slots[0]!.volume = new Map()
    slots[0]!.start()
  }
  for (const [at, { probe }] of scenario.inputs.entries()) partitions[at].append(probe)
  await settle(cluster, slots)
  if (scenario.isRelay) await fallQuiet(cluster, slots)
  check.checkEnd()
  await stopAll(cluster, slots)
}

async function settle(cluster: Cluster, slots: Slot[]): Promise<void> {
  let unrest: string | undefined
  for (let waited = 0; waited < RECOVERY_MS; waited += LOOK_MS) {
    await cluster.world.run(LOOK_MS)
    const live = slots.flatMap(({ instance }) => instance ?? [])
    unrest = slots.every((slot) => slot.isSettled)
      ? unrestOf(cluster, live)
      : 'a worker is starting or stopping'
    if (unrest === undefined) return
  }
  throw new Error(`liveness: long after the last fault, ${unrest}`)
}

async function fallQuiet(cluster: Cluster, slots: Slot[]): Promise<void> {
  await cluster.world.run(1.2 * (cluster.scenario.turnsIdle ? IDLE_AFTER_MS : REMINDER_MS))
  await settle(cluster, slots)
}

async function stopAll({ world }: Cluster, slots: Slot[]): Promise<void> {
  for (const slot of slots) {
    slot.isWanted = false
    slot.stop()
  }
  await world.run(RECOVERY_MS, () => slots.every((slot) => slot.isSettled))
}
