import type { EngineSettings } from '../../src/engine/settings.ts'
import { Worker } from '../../src/engine/worker.ts'
import { Outbox } from '../../src/outbox/outbox.ts'
import { Broker } from './edges/broker.ts'
import { Coordinator } from './edges/coordinator.ts'
import { Database } from './edges/database.ts'
import { FakeDisks, type Volume } from './edges/disks.ts'
import { FakeGroup } from './edges/group.ts'
import { FakeLedger } from './edges/ledger.ts'
import { FakeLog } from './edges/log.ts'
import { FakeOutputLog } from './edges/output-log.ts'
import { Partition } from './edges/partition.ts'
import { FakeService } from './edges/service.ts'
import { FakeSpool } from './edges/spool.ts'
import type { Scenario } from './scenario.ts'
import { joinsTopology } from './workload/joins.ts'
import { relayTopology } from './workload/relay.ts'
import { carelessTopology } from './workload/topology.ts'
import { Process } from './world/process.ts'
import type { World } from './world/world.ts'

/** The real worker in a simulated process, with its edges. */
export interface Instance {
  worker: Worker
  process: Process
  log: FakeLog
  group: FakeGroup
  ledger: FakeLedger
  disks: FakeDisks
  spool: FakeSpool
}

/** The servers of one simulation, and the means to make workers that use them. */
export class Cluster {
  readonly world: World
  readonly scenario: Scenario
  readonly database: Database
  readonly coordinator: Coordinator
  readonly broker: Broker
  /** Those of the scenario's inputs, in their order, and then those of repartition topics. */
  readonly partitions: Partition[]
  /** Time that callbacks have held the simulation's one thread. */
  slowMs = 0
  readonly #service: FakeService
  #made = 0

  constructor(world: World, scenario: Scenario) {
    this.world = world
    this.scenario = scenario
    this.database = new Database(world)
    this.coordinator = new Coordinator(world, scenario.sessionMs)
    this.broker = new Broker(world)
    this.#service = new FakeService(world)
    this.partitions = this.broker.read
    this.partitions.push(...scenario.inputs.map(({ topic, partition }) => new Partition(topic, partition)))
    world.isUnfinished = () =>
      this.hasPendingCalls ||
      this.database.outbox.unpublished().length > 0 ||
      this.partitions.some(({ name, end }) => this.database.committedOffset(name) < end)
  }

  get hasPendingCalls(): boolean {
    return this.database.tasks
      .values()
      .some(({ row }) => Object.values(row.schedule?.tickets ?? {}).some(([oldest, next]) => oldest < next))
  }

  /** The caller runs the worker. */
  instance(slot: number, volume: Volume, settings: Partial<EngineSettings> = {}): Instance {
    const { world, scenario, database } = this
    const process = new Process(world, `worker ${slot}.${++this.#made}`)
    const edges = {
      log: new FakeLog(world, process, this.partitions, scenario.batchesPerFetch),
      group: new FakeGroup(world, process, slot, this.coordinator, database),
      ledger: new FakeLedger(world, process, database),
      disks: new FakeDisks(world, process, volume),
      spool: new FakeSpool(world, process, volume, database),
    }
    const topics = [...new Set(scenario.inputs.map(({ topic }) => topic))]
    const onEvent = (): void => this.#maybeDawdle()
    const outlet = new Outbox({
      store: edges.ledger.outbox,
      log: new FakeOutputLog(world, process, this.broker, database),
      clock: process.clock,
      limitBytes: scenario.outboxBytes,
    })
    const worker = new Worker(
      scenario.hasJoins
        ? joinsTopology(topics[0], onEvent)
        : scenario.isRelay
          ? relayTopology(topics[0], scenario, onEvent, () => this.#service.client(process))
          : carelessTopology(topics, onEvent),
      { ...edges, outlet, clock: process.clock, logger: process.logger },
      { ...scenario.settings, ...settings },
    )
    return { worker, process, ...edges }
  }

  #maybeDawdle(): void {
    if (!this.world.strikes('slow callback', 0.0005)) return
    const ms = this.world.random.spread(10, 2000)
    this.world.timeline.now += ms
    this.slowMs += ms
  }
}
