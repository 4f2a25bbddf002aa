import type { Servers } from '../control/servers.ts'
import type { Topology } from '../dsl/graph.ts'
import { KafkaLog } from '../kafka/log.ts'
import { loadTopology } from './load-topology.ts'
import { createLogger } from './logger.ts'
import type { KafkaOptions, PostgresOptions } from './options.ts'
import { kafkaSettings } from './settings.ts'
import { withDatabase } from './with-database.ts'

export type ServerOptions = KafkaOptions & PostgresOptions

/** Runs a short command on a module's topology, Kafka and Postgres. `doing` completes "cannot ..." in its errors. */
export async function withServers(
  module: string,
  options: ServerOptions,
  doing: string,
  work: (topology: Topology, servers: Servers) => Promise<void>,
): Promise<void> {
  const topology = await loadTopology(module)
  const kafka = kafkaSettings(options, topology.id)
  const log = new KafkaLog(kafka, await createLogger('warn', topology.id))
  await withDatabase(options, doing, (database) => work(topology, { database, log, kafka })).finally(() =>
    log.close(),
  )
}
