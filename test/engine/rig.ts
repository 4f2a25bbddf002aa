import { expect, vi } from 'vitest'
import { defaultPressure } from '../../src/cli/pressure-settings.ts'
import { Cluster } from '../simulation/cluster.ts'
import { Random } from '../simulation/world/random.ts'
import { World } from '../simulation/world/world.ts'

export const SHUTDOWN_MS = 10_000
export const TASK = '1-0'

/** A promise that never settles, as from a server that has gone silent. */
export function silence() {
  return new Promise(() => {})
}

/** The simulation's servers with no faults, for a test that stages one interleaving by hand. */
export function rig(partitions = 1) {
  const weather = { faults: new Set(), intensity: 0, latencyMs: 1, workMs: 0.01 }
  const world = new World(new Random(1), weather)
  const cluster = new Cluster(world, {
    inputs: Array.from({ length: partitions }, (_, partition) => ({ topic: 'orders', partition })),
    settings: {
      ...defaultPressure(),
      commitAgeMs: 100,
      batchBytes: 2 ** 20,
      cacheBytes: 2 ** 20,
      queueBytes: 2 ** 20,
      shutdownMs: SHUTDOWN_MS,
    },
    outboxBytes: 2 ** 20,
    batchesPerFetch: 10,
    sessionMs: 5000,
  })
  const { database, coordinator } = cluster
  let slots = 0

  const committed = (partition = 0) => database.committedOffset(`orders/${partition}`)
  const until = async (condition, ms = 60_000) =>
    expect(await world.run(ms, condition), `${condition}`).toBe(true)

  const produce = (length, partition = 0) => {
    const { end } = cluster.partitions[partition]
    const value = { act: 'add', amount: 1, ballast: 0 }
    const records = Array.from({ length }, (_, index) => ({ offset: end + index, key: 'key', value }))
    cluster.partitions[partition].append({ records, next: end + length })
  }

  /** A worker that has not been run, so that its edges can be spied on first. */
  const make = (settings = {}) => {
    const instance = cluster.instance(slots++, new Map(), settings)
    const handle = {
      ...instance,
      halts: vi.spyOn(instance.process.logger, 'error').mockImplementation(() => {}),
      warnings: vi.spyOn(instance.process.logger, 'warn'),
      ended: undefined,
      reads: (partition = 0) =>
        [...cluster.partitions[partition].readers.values()].includes(instance.process),
      run() {
        const end = (error) => {
          handle.ended = { error, at: world.timeline.now }
        }
        instance.worker.run().then(end, end)
        return handle
      },
      /** Resolves to how long the stop took. */
      async stop() {
        const start = world.timeline.now
        instance.worker.stop()
        await until(() => handle.ended !== undefined)
        return handle.ended.at - start
      },
    }
    return handle
  }

  /** A worker that owns every task, and has committed five records of the first. */
  const owner = async (settings) => {
    const worker = make(settings).run()
    produce(5)
    await until(() => committed() === 5)
    await world.run(100)
    return worker
  }

  /** Makes the next generation give these tasks to the members, in the order in which they joined. */
  const assign = async (...tasks) => {
    await until(() => coordinator.members.size === tasks.length && !coordinator.isRebalancing)
    coordinator.rebalance((members) => {
      for (const [index, member] of members.entries()) member.tasks = tasks[index]
    })
    await until(() => !coordinator.isRebalancing)
  }

  const mirrored = () => coordinator.mirrored.get('orders/0')
  return { world, cluster, database, coordinator, committed, mirrored, until, produce, make, owner, assign }
}

/** Holds back the replies of an edge's method until the result is called. */
export function holdReplies(edge, method) {
  const { promise, resolve } = Promise.withResolvers()
  const original = edge[method].bind(edge)
  const spy = vi.spyOn(edge, method).mockImplementation((...args) => original(...args).finally(() => promise))
  return Object.assign(resolve, { isAsked: () => spy.mock.calls.length > 0 })
}
