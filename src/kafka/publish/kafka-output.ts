import type { Destination } from '../../engine/ports/output.ts'
import type { OutputLog, Producer } from '../../outbox/ports.ts'
import type { TaskId } from '../../plan/task-id.ts'
import type { CommitId } from '../../state/commit-id.ts'
import { Cluster } from '../cluster.ts'
import type { KafkaSettings } from '../settings.ts'
import { ensureOutputTopic, ensureRepartitionTopic, ensureTopic, purgeTopic } from './internal-topics.ts'
import { KafkaProducer, type Target } from './producer.ts'
import { limitsOf, readTopicConfig } from './topic-config.ts'
import { Transactions } from './transactions.ts'

/** A request may wait behind those of other tasks. */
const REQUEST_TIMEOUT_MS = 30_000

/** Kafka as an application's output. It connects when it is first used. */
export class KafkaOutput implements OutputLog {
  readonly #markerTopic: string
  // A broker serves a connection in order, so short requests do not share one with records or purges.
  readonly #control: Cluster
  readonly #records: Cluster
  #ensuring: Promise<unknown> | undefined

  constructor(settings: KafkaSettings, application: string) {
    this.#markerTopic = `${application}-outbox`
    this.#control = new Cluster(settings)
    this.#records = new Cluster(settings, REQUEST_TIMEOUT_MS)
  }

  async destination(name: string): Promise<Destination> {
    const { topic, limits } = await this.#lookUp(name)
    return { name, partitions: topic.partitions, limits }
  }

  ensureOutput(topic: string, partitions: number | undefined): Promise<void> {
    return ensureOutputTopic(this.#control, topic, partitions)
  }

  ensureInternal(topic: string, partitions: number): Promise<void> {
    return ensureRepartitionTopic(this.#control, topic, partitions)
  }

  purge(topic: string, offsets: Map<number, number>): Promise<void> {
    return purgeTopic(this.#records, topic, offsets)
  }

  async producer(task: TaskId): Promise<Producer> {
    const markerTopic = this.#markerTopic
    this.#ensuring ??= ensureTopic(this.#control, markerTopic, 1).finally(() => {
      this.#ensuring = undefined
    })
    await this.#ensuring
    const id = `${markerTopic}-${task}`
    const transactions = await Transactions.begin(this.#control, { id, markerTopic })
    return this.#producerOf(id, transactions, await transactions.readMarker())
  }

  /** A producer for a load that is never resumed, and so writes no marker. */
  async loader(id: string): Promise<KafkaProducer> {
    return this.#producerOf(
      id,
      await Transactions.begin(this.#control, { id, markerTopic: this.#markerTopic }),
    )
  }

  #producerOf(id: string, transactions: Transactions, marker?: CommitId): KafkaProducer {
    return new KafkaProducer({
      id,
      marker,
      transactions,
      cluster: this.#records,
      lookUp: (topic) => this.#lookUp(topic),
    })
  }

  close(): void {
    this.#control.close()
    this.#records.close()
  }

  async #lookUp(topic: string): Promise<Target> {
    const layout = await this.#control.layout(topic)
    return { ...layout, limits: limitsOf(await readTopicConfig(this.#control, topic)) }
  }
}
