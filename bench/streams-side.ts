import { basename, join } from 'node:path'
import type { Daemon } from '../test/support/daemon.ts'
import { javaCommand } from '../test/support/java.ts'
import { createTopic } from '../test/support/kafka-topic.ts'
import { javaHome, jdkVersion } from '../test/support/tools.ts'
import { JAVA_SOURCES } from './java-sources.ts'
import { PARTITIONS } from './servers.ts'
import type { Trial } from './trial.ts'

const TUNED = {
  'processing.guarantee': 'exactly_once_v2',
  'statestore.cache.max.bytes': 512 << 20,
  'rocksdb.config.setter': 'StreamsMain$LargeBlockCache',
  'consumer.max.poll.records': 10_000,
  'consumer.receive.buffer.bytes': -1,
  'producer.batch.size': 256 << 10,
}

export interface StreamsSettings {
  /** Stream threads. With none, the process is only a sink. */
  threads: number
  /** Threads that carry the output topic into Postgres. */
  sinks: number
  store: 'memory' | 'rocksdb'
  config?: Record<string, string | number | boolean>
  /** The folder, inside the trial's, for its state. */
  disk?: string
}

/** The application id of a trial's Kafka Streams, which starts the name of each of its topics. */
export function streamsApplication(trial: Trial): string {
  return basename(trial.dir)
}

/** Creates the topic that feeds the sink, once for each trial. */
export async function prepareStreams(trial: Trial): Promise<void> {
  if (trial.job.result.isTable)
    await createTopic(trial.servers.kafka.brokers, { name: trial.topic, partitions: PARTITIONS })
}

/** Runs the job on Kafka Streams, exactly once, on the newest JDK of this machine. */
export async function startStreams(trial: Trial, settings: StreamsSettings): Promise<Daemon> {
  const { brokers, url } = trial.servers.forWorkers(trial.url)
  const { host, pathname } = new URL(url)
  const config = {
    'job.class': trial.job.javaClass,
    'job.output': trial.topic,
    'job.jdbc': `jdbc:postgresql://${host}${pathname}?user=postgres`,
    'job.store': trial.options.streamsStore ?? settings.store,
    'job.sinks': settings.sinks,
    'application.id': streamsApplication(trial),
    'bootstrap.servers': brokers.join(),
    'state.dir': join(trial.dir, settings.disk ?? 'state'),
    'num.stream.threads': settings.threads,
    ...TUNED,
    ...settings.config,
  }
  const args = [...Object.entries(config).map((pair) => pair.join('=')), ...trial.options.streamsConfig]
  const heap = trial.options.streamsHeap
  const jvmFlags = [`-Xms${heap}`, `-Xmx${heap}`, '-XX:+UseParallelGC', '-XX:+UseTransparentHugePages']
  if (jdkVersion(await javaHome()) >= 25) jvmFlags.push('-XX:+UseCompactObjectHeaders')
  return trial.spawn(...(await javaCommand('StreamsMain', args, { sources: JAVA_SOURCES, jvmFlags })))
}
