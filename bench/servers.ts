import { type KafkaServer, startKafka } from '../test/support/kafka-server.ts'
import { withAdmin } from '../test/support/kafka-topic.ts'
import { type PortSwitch, startPortSwitch } from '../test/support/port-switch.ts'
import { type PostgresServer, startPostgres } from '../test/support/postgres-server.ts'

export const TOPIC = 'orders'
export const PARTITIONS = 8

/** A Kafka and a Postgres, set up as for production on a small machine. Postgres syncs every commit. */
export interface Servers extends AsyncDisposable {
  kafka: KafkaServer
  postgres: PostgresServer
  /** Where a worker finds Kafka, and the database at `url`. */
  forWorkers(url: string): { brokers: string[]; url: string }
}

/**
 * Each input gets servers of its own, so that the example topology runs unchanged on its one topic. With `delayMs`,
 * workers reach both through proxies that hold all bytes for that long, each way.
 */
export async function startServers(kafkaDir?: string, delayMs?: number): Promise<Servers> {
  await using started = new AsyncDisposableStack()
  const proxy = async (): Promise<PortSwitch | undefined> =>
    delayMs === undefined
      ? undefined
      : started.adopt(await startPortSwitch(0, delayMs), ({ close }) => close())
  const [toKafka, toPostgres] = [await proxy(), await proxy()]
  const kafka = await startKafka({
    dir: kafkaDir,
    ...(toKafka && { listeners: { FAR: 'PLAINTEXT' }, advertised: { FAR: `127.0.0.1:${toKafka.port}` } }),
    jvmFlags: ['-Xms1g', '-Xmx1g', '-XX:+UseParallelGC'],
    properties: { 'socket.send.buffer.bytes': -1, 'log.segment.delete.delay.ms': 0 },
  })
  started.defer(kafka.stop)
  const postgres = await startPostgres({
    settings: { shared_buffers: '2GB', max_wal_size: '8GB', checkpoint_timeout: '30min' },
  })
  started.defer(() => postgres.stop())
  toKafka?.moveTo(Number(kafka.nodes[0]!.address('FAR').split(':')[1]))
  toPostgres?.moveTo(Number(new URL(postgres.url).port))
  const forWorkers: Servers['forWorkers'] = (url) => ({
    brokers: toKafka ? [`127.0.0.1:${toKafka.port}`] : kafka.brokers,
    url: toPostgres ? Object.assign(new URL(url), { port: toPostgres.port }).href : url,
  })
  const both = started.move()
  return { kafka, postgres, forWorkers, [Symbol.asyncDispose]: () => both.disposeAsync() }
}

/** Makes room for the next case. */
export function deleteTopics({ kafka }: Servers): Promise<void> {
  return withAdmin(kafka.brokers, async (admin) => {
    const topics = await admin.listTopics()
    if (topics.length > 0) await admin.deleteTopics({ topics })
  })
}
