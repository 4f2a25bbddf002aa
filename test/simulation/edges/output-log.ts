import { DEFAULT_LIMITS } from '../../../src/embedded/output.ts'
import type { Destination } from '../../../src/engine/ports/output.ts'
import { Unreachable } from '../../../src/error.ts'
import { decodeOutput } from '../../../src/outbox/encoded-output.ts'
import type { OutputLog, Producer } from '../../../src/outbox/ports.ts'
import type { TaskId } from '../../../src/plan/task-id.ts'
import type { CommitId } from '../../../src/state/commit-id.ts'
import type { Process } from '../world/process.ts'
import type { World } from '../world/world.ts'
import type { Broker } from './broker.ts'
import type { Database } from './database.ts'

const OUTPUT_PARTITIONS = 3

function kafkaFailed(): Unreachable {
  return new Unreachable('KAFKA_UNREACHABLE', 'Kafka is not available')
}

/** One worker's producers. Any request can be late or lost, and so can its reply. */
export class FakeOutputLog implements OutputLog {
  readonly #world: World
  readonly #process: Process
  readonly #broker: Broker
  readonly #database: Database

  constructor(world: World, process: Process, broker: Broker, database: Database) {
    this.#world = world
    this.#process = process
    this.#broker = broker
    this.#database = database
  }

  destination(name: string): Promise<Destination> {
    return this.#ask(() => {
      this.#broker.ensure(this.#broker.written, name, OUTPUT_PARTITIONS)
      return { name, partitions: this.#broker.partitionsOf(name).length, limits: DEFAULT_LIMITS }
    })
  }

  ensureInternal(topic: string, partitions: number): Promise<void> {
    return this.#ask(() => this.#broker.ensure(this.#broker.read, topic, partitions))
  }

  purge(topic: string, offsets: Map<number, number>): Promise<void> {
    return this.#ask(() => {
      for (const [number, offset] of offsets) {
        const partition = this.#broker.partitionsOf(topic)[number]
        if (offset > this.#database.peakOffset(partition.name)) {
          this.#world.fail(`P3: ${partition.name} is purged up to ${offset}, ahead of the ledger`)
        }
        partition.start = Math.max(partition.start, offset)
      }
    })
  }

  async producer(task: TaskId): Promise<Producer> {
    const epoch = await this.#ask(() => this.#broker.initialise(task))
    return {
      marker: await this.#ask(() => this.#broker.markerOf(task)),
      publish: (outputs, marker) => this.#publish(task, epoch, outputs, marker),
      close() {},
    }
  }

  async #publish(task: TaskId, epoch: number, outputs: Buffer[], marker: CommitId): Promise<void> {
    const world = this.#world
    const broker = this.#broker
    const asProducer = (act: () => void): Promise<void> =>
      this.#ask(() => {
        if (broker.isCurrent(task, epoch)) return act()
        world.count('zombie producer fenced')
        throw kafkaFailed()
      })
    const batches = outputs.flatMap(decodeOutput)
    while (batches.length > 0) {
      const request = batches.splice(0, world.random.integer(1, 2 * batches.length))
      await asProducer(() => {
        for (const batch of request) broker.write(task, batch)
      })
      this.#process.mayCrash('crash in a Kafka transaction', 0.01)
      this.#process.mayFreeze('freeze in a Kafka transaction', 0.02)
      if (world.strikes('produce error', 0.02)) throw kafkaFailed()
    }
    if (world.strikes('Kafka commit in doubt', 0.04)) {
      const land = (): unknown => broker.isCurrent(task, epoch) && broker.commit(task, marker)
      world.timeline.after(world.random.spread(0.1, 1000), land)
      throw kafkaFailed()
    }
    await asProducer(() => broker.commit(task, marker))
  }

  async #ask<T>(request: () => T): Promise<T> {
    const world = this.#world
    await this.#process.call()
    if (world.suffers('log outage')) throw kafkaFailed()
    const reply = request()
    await this.#process.turn(world.latency())
    if (world.strikes('lost reply', 0.01)) throw kafkaFailed()
    return reply
  }
}
