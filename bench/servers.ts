import { type KafkaServer, startKafka } from '../test/support/kafka-server.ts'
import { type PostgresServer, startPostgres } from '../test/support/postgres-server.ts'

export const TOPIC = 'orders'
export const PARTITIONS = 8

/** A Kafka and a Postgres, set up as for production on a small machine. Postgres syncs every commit. */
export interface Servers extends AsyncDisposable {
  kafka: KafkaServer
  postgres: PostgresServer
}

/** Each input gets servers of its own, so that the example topology runs unchanged on its one topic. */
export async function startServers(kafkaDir?: string): Promise<Servers> {
  await using started = new AsyncDisposableStack()
  const kafka = await startKafka({
    dir: kafkaDir,
    jvmFlags: ['-Xms1g', '-Xmx1g', '-XX:+UseParallelGC'],
    properties: { 'socket.send.buffer.bytes': -1, 'log.segment.delete.delay.ms': 0 },
  })
  started.defer(kafka.stop)
  const postgres = await startPostgres({
    settings: { shared_buffers: '2GB', max_wal_size: '8GB', checkpoint_timeout: '30min' },
  })
  started.defer(() => postgres.stop())
  const both = started.move()
  return { kafka, postgres, [Symbol.asyncDispose]: () => both.disposeAsync() }
}
