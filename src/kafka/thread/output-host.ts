import type { MessagePort } from 'node:worker_threads'
import type { Destination } from '../../engine/ports/output.ts'
import type { OutputLog, Producer } from '../../outbox/ports.ts'
import type { TaskId } from '../../plan/task-id.ts'
import type { CommitId } from '../../state/commit-id.ts'
import { free } from '../../state/free.ts'
import type { KafkaSettings } from '../settings.ts'
import { connect } from './channel.ts'

/** The Kafka thread's side of the output. */
export class OutputHost {
  readonly #load: () => Promise<OutputLog>
  readonly #producers = new Map<number, Producer>()
  #loaded: Promise<OutputLog> | undefined

  constructor(port: MessagePort, settings: KafkaSettings, application: string) {
    // A topology without output never loads this code.
    this.#load = async () =>
      new (await import('../publish/kafka-output.ts')).KafkaOutput(settings, application)
    connect(port, this)
  }

  async destination(topic: string): Promise<Destination> {
    return (await this.#log()).destination(topic)
  }

  async ensureOutput(topic: string, partitions: number | undefined): Promise<void> {
    return (await this.#log()).ensureOutput(topic, partitions)
  }

  async ensureInternal(topic: string, partitions: number): Promise<void> {
    return (await this.#log()).ensureInternal(topic, partitions)
  }

  async purge(topic: string, offsets: Map<number, number>): Promise<void> {
    return (await this.#log()).purge(topic, offsets)
  }

  /** Resolves to the marker. */
  async open(id: number, task: TaskId): Promise<CommitId | undefined> {
    const producer = await (await this.#log()).producer(task)
    this.#producers.set(id, producer)
    return producer.marker
  }

  async publish(id: number, outputs: Uint8Array[], marker: CommitId): Promise<void> {
    const buffers = outputs.map((bytes) => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length))
    await this.#producers.get(id)!.publish(buffers, marker)
    for (const bytes of outputs) free(bytes)
  }

  release(id: number): void {
    this.#producers.get(id)?.close()
    this.#producers.delete(id)
  }

  #log(): Promise<OutputLog> {
    this.#loaded ??= this.#load()
    return this.#loaded
  }
}
