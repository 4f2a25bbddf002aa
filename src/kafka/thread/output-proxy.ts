import type { MessagePort } from 'node:worker_threads'
import type { Destination } from '../../engine/ports/output.ts'
import type { OutputLog, Producer } from '../../outbox/ports.ts'
import type { TaskId } from '../../plan/task-id.ts'
import { connect, type Remote } from './channel.ts'
import type { OutputHost } from './output-host.ts'

/** The worker's side of the output. Output is copied across, since it is needed again after a failure. */
export class OutputProxy implements OutputLog {
  readonly #host: Remote<OutputHost>
  #lastId = 0

  constructor(port: MessagePort) {
    this.#host = connect<OutputHost>(port, {})
  }

  destination(topic: string): Promise<Destination> {
    return this.#host.destination(topic)
  }

  ensureOutput(topic: string, partitions: number | undefined): Promise<void> {
    return this.#host.ensureOutput(topic, partitions)
  }

  ensureInternal(topic: string, partitions: number): Promise<void> {
    return this.#host.ensureInternal(topic, partitions)
  }

  purge(topic: string, offsets: Map<number, number>): Promise<void> {
    return this.#host.purge(topic, offsets)
  }

  async producer(task: TaskId): Promise<Producer> {
    const id = ++this.#lastId
    return {
      marker: await this.#host.open(id, task),
      publish: (outputs, marker) => this.#host.publish(id, outputs, marker),
      close: () => void this.#host.release.asEvent(id),
    }
  }
}
