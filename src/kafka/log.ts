import type { Bounds, Inbox, Log, ReadRequest, Subscription, Topic } from '../engine/ports/log.ts'
import type { Logger } from '../engine/ports/logger.ts'
import { Cluster } from './cluster.ts'
import { Router } from './fetch/router.ts'
import type { KafkaSettings } from './settings.ts'

/** Kafka as the engine's input. It connects when it is first used. */
export class KafkaLog implements Log {
  private readonly cluster: Cluster
  private readonly router: Router

  constructor(settings: KafkaSettings, logger: Logger) {
    this.cluster = new Cluster(settings)
    this.router = new Router(settings, this.cluster, logger)
  }

  async describe(topic: string): Promise<Topic> {
    return (await this.cluster.layout(topic)).topic
  }

  async bounds(topic: Topic, withOpen = false): Promise<Bounds[]> {
    const layout = await this.cluster.layout(topic.name)
    const partitions = Array.from({ length: layout.topic.partitions }, (_, partition) => partition)
    return this.cluster.bounds(layout, partitions, withOpen)
  }

  read(request: ReadRequest, inbox: Inbox): Subscription {
    return this.router.open(request, inbox)
  }

  async close(): Promise<void> {
    this.router.close()
    this.cluster.close()
  }
}
