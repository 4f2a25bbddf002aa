import type { MillraceError } from '../../src/error.ts'
import { leakOf } from './checks.ts'
import type { Cluster, Instance } from './cluster.ts'
import { copyVolume, type Volume } from './edges/disks.ts'
import type { Fault } from './world/faults.ts'

/** What a stop may take beyond the shutdown time: closing down, and the time that other workers compute. */
const STOP_SLACK_MS = 2000

/** A place for one worker, with its disk, under a supervisor. It checks how each of its workers ends. */
export class Slot {
  instance: Instance | undefined
  /** Whether the supervisor keeps a worker running here. */
  isWanted = false
  volume: Volume = new Map()
  readonly #cluster: Cluster
  readonly #index: number
  readonly #told = new WeakSet<Instance>()
  #backup: Volume | undefined
  #isStopping = false

  constructor(cluster: Cluster, index: number) {
    this.#cluster = cluster
    this.#index = index
  }

  get isSettled(): boolean {
    return this.isWanted ? this.instance?.process.state === 'running' && !this.#isStopping : !this.instance
  }

  start(): void {
    this.isWanted = true
    if (this.instance) return
    const { world } = this.#cluster
    this.#tamper()
    const untilCaughtUp = world.strikes('stop when caught up', 0.15)
    const instance = this.#cluster.instance(this.#index, this.volume, { untilCaughtUp })
    world.say(`${instance.process.name} starts`)
    this.instance = instance
    this.#isStopping = untilCaughtUp
    instance.process.onDeath.add(({ cause }) => this.#restartLater(cause))
    world.spawn(this.#run(instance))
  }

  /** SIGTERM. The supervisor starts another worker if the slot is still wanted. */
  stop(): void {
    const { instance } = this
    if (instance === undefined) return
    this.#isStopping = true
    instance.process.after(0, () => {
      this.#cluster.world.say(`${instance.process.name} is told to stop`)
      this.#told.add(instance)
      instance.worker.stop()
      this.#cluster.world.spawn(this.#expectExit(instance))
    })
  }

  backUp(): void {
    this.#backup = copyVolume(this.volume)
  }

  async #run(instance: Instance): Promise<void> {
    const { world, partitions, database } = this.#cluster
    const { worker, process } = instance
    const goal = partitions.map(({ name, end }) => ({ name, end }))
    try {
      await worker.run()
      if (!this.#told.has(instance) && goal.some(({ name, end }) => database.peakOffset(name) < end)) {
        world.fail(`${process.name} stopped by itself before it had caught up`)
      }
    } catch (error) {
      // Trouble with a table at the start is for the user to mend.
      if ((error as MillraceError).code !== 'GRANT_MISSING' || instance.spool.isDeployed) throw error
    }
    await process.turn(0)
    const leak = leakOf(this.#cluster, instance)
    if (leak) world.fail(`leak: ${process.name} has stopped, and ${leak}`)
    process.exit()
  }

  async #expectExit({ process }: Instance): Promise<void> {
    const cluster = this.#cluster
    const { timeline } = cluster.world
    const ownTime = (): number => timeline.now - process.stalledMs - cluster.slowMs
    const deadline = ownTime() + cluster.scenario.settings.shutdownMs + STOP_SLACK_MS
    while (ownTime() < deadline) await process.turn(deadline - ownTime() + 1)
    cluster.world.fail(`liveness: ${process.name} has outstayed its shutdown time`)
  }

  #restartLater(cause: Fault | undefined): void {
    const { world, database } = this.#cluster
    this.instance = undefined
    // The worst moment for a failover: the disk holds all or a part of what is lost, and nobody is told.
    const chance = cause?.match(/half-applied|snapshot/) ? 0.6 : 0.2
    if (cause && world.weather.faults.has('ledger failover') && world.random.chance(chance)) {
      database.failOver(world.random.integer(1, 4), 10)
    }
    world.timeline.after(world.random.spread(20, 6000), () => this.isWanted && this.start())
  }

  #tamper(): void {
    const { world } = this.#cluster
    if (this.volume.size > 0 && world.strikes('lost disk', 0.25)) this.volume = new Map()
    else if (this.#backup?.size && world.strikes('stale disk', 0.3)) this.volume = copyVolume(this.#backup)
  }
}
