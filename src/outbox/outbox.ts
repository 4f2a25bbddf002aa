import type { Clock } from '../engine/ports/clock.ts'
import type { Destination, Outlet, OutputBuffer, Publisher, PublisherEvents } from '../engine/ports/output.ts'
import type { TaskId } from '../plan/task-id.ts'
import type { CommitId } from '../state/commit-id.ts'
import { BatchBuffer } from './batch-buffer.ts'
import type { OutboxStore, OutputLog } from './ports.ts'
import { Sweeper } from './sweeper.ts'
import { type PublisherHost, TaskPublisher } from './task-publisher.ts'

export interface OutboxParts {
  store: OutboxStore
  log: OutputLog
  clock: Clock
  /** For all of the worker's tasks. Each has an equal share, so that one that is stuck stops no other. */
  limitBytes: number
}

/** One worker's output: encoded into its batches, committed with them, and then published. */
export class Outbox implements Outlet {
  readonly #host: PublisherHost
  readonly #publishers = new Set<TaskPublisher>()

  constructor({ store, log, clock, limitBytes }: OutboxParts) {
    this.#host = {
      store,
      log,
      clock,
      sweeper: new Sweeper(store, clock),
      share: () => limitBytes / this.#publishers.size,
      closed: (publisher) => {
        this.#publishers.delete(publisher)
        for (const other of this.#publishers) other.update()
      },
    }
  }

  /** What waits to be published. */
  get bytes(): number {
    return this.#publishers.values().reduce((sum, { bytes }) => sum + bytes, 0)
  }

  destination(topic: string): Promise<Destination> {
    return this.#host.log.destination(topic)
  }

  ensureOutput(topic: string, partitions: number | undefined): Promise<void> {
    return this.#host.log.ensureOutput(topic, partitions)
  }

  ensureInternal(topic: string, partitions: number): Promise<void> {
    return this.#host.log.ensureInternal(topic, partitions)
  }

  purge(topic: string, offsets: Map<number, number>): Promise<void> {
    return this.#host.log.purge(topic, offsets)
  }

  buffer(): OutputBuffer {
    return new BatchBuffer(this.#host.clock)
  }

  review(tasks: TaskId[]): void {
    const waiting = new Set(tasks)
    for (const publisher of this.#publishers) publisher.review(waiting)
  }

  publisher(task: TaskId, commit: CommitId, events: PublisherEvents): Publisher {
    const publisher = new TaskPublisher(task, commit, events, this.#host)
    this.#publishers.add(publisher)
    return publisher
  }
}
