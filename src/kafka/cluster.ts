import type { Bounds } from '../engine/ports/log.ts'
import { MillraceError, Unreachable } from '../error.ts'
import { Broker } from './broker.ts'
import { refusal } from './error-code.ts'
import { listOffsets } from './list-offsets.ts'
import { type Layout, type Metadata, readMetadata } from './metadata.ts'
import type { Outages } from './outages.ts'
import type { KafkaSettings } from './settings.ts'

const REQUEST_TIMEOUT_MS = 10_000

/** The connections for short requests, one to each broker. Nothing here retries after a failure. */
export class Cluster {
  private readonly settings: KafkaSettings
  private readonly requestTimeoutMs: number
  private readonly brokers = new Map<string, Broker>()
  private discovered: string[] = []
  private lastGood: string | undefined
  private closed = false

  constructor(settings: KafkaSettings, requestTimeoutMs: number = REQUEST_TIMEOUT_MS) {
    this.requestTimeoutMs = requestTimeoutMs
    this.settings = settings
  }

  broker(address: string): Broker {
    const broker = this.brokers.get(address) ?? new Broker(this.settings, address, this.requestTimeoutMs)
    this.brokers.set(address, broker)
    if (this.closed) broker.close()
    return broker
  }

  /** Asks the brokers in turn until one answers. `outages` is told of each that is tried. */
  async askAny<Answer>(ask: (broker: Broker) => Promise<Answer>, outages?: Outages): Promise<Answer> {
    const failures: unknown[] = []
    for (const address of new Set([this.lastGood ?? [], this.discovered, this.settings.brokers].flat())) {
      try {
        const answer = await ask(this.broker(address))
        this.lastGood = address
        outages?.clear(`Kafka at ${address}`)
        return answer
      } catch (error) {
        failures.push(error)
        if (!this.closed) outages?.report(`Kafka at ${address}`, error)
      }
    }
    throw (
      failures.find((error) => !(error instanceof Unreachable)) ??
      failures[0] ??
      new MillraceError('KAFKA_ADDRESS', 'No Kafka broker is given. Name at least one, as host:port.')
    )
  }

  async metadata(topics: string[], outages?: Outages): Promise<Metadata> {
    const metadata = await this.askAny((broker) => readMetadata(broker, topics), outages)
    if (metadata.brokers.length > 0) this.discovered = metadata.brokers
    return metadata
  }

  async layout(topic: string): Promise<Layout> {
    const layout = (await this.metadata([topic])).topics.get(topic)!
    if (layout instanceof Error) throw layout
    return layout
  }

  /** The bounds of the given partitions, in their order. */
  async bounds({ topic, leaders }: Layout, partitions: number[], withOpen = false): Promise<Bounds[]> {
    const bounds = new Map(partitions.map((partition) => [partition, { start: 0, end: 0 }]))
    const byLeader = Map.groupBy(partitions, (partition) => leaders.get(partition)?.address)
    const asked = [...byLeader].map(async ([address, led]) => {
      if (!address) throw leaderless(topic.name, led[0]!)
      // The start is asked first: both only grow, so it cannot come out beyond the end.
      for (const edge of ['start', 'end'] as const) {
        for (const answer of await listOffsets(this.broker(address), topic.name, led, edge, withOpen)) {
          if (answer.errorCode !== 0) throw refusal(answer.errorCode, `the topic "${topic.name}"`)
          bounds.get(answer.partition)![edge] = answer.offset
        }
      }
    })
    await Promise.all(asked)
    return [...bounds.values()]
  }

  close(): void {
    this.closed = true
    for (const broker of this.brokers.values()) broker.close()
  }
}

/** The error for a partition that no broker leads. */
export function leaderless(topic: string, partition: number): Unreachable {
  return new Unreachable('KAFKA_UNREACHABLE', `Partition ${partition} of the topic "${topic}" has no leader.`)
}
