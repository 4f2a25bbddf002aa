import type { Topology } from '../../dsl/graph.ts'
import { startThread } from '../../kafka/thread/start-thread.ts'
import type { HttpOptions } from '../http-options.ts'
import { loadTopology } from '../load-topology.ts'
import { createLogger } from '../logger.ts'
import type {
  EngineOptions,
  GroupOptions,
  KafkaOptions,
  OutboxOptions,
  PostgresOptions,
  SpoolOptions,
} from '../options.ts'
import type { PressureOptions } from '../pressure-options.ts'
import { pressureSettings } from '../pressure-settings.ts'
import { adminSettings, engineSettings, kafkaSettings, postgresSettings } from '../settings.ts'
import { supervise } from '../supervisor.ts'

export type RunOptions = KafkaOptions &
  PostgresOptions &
  GroupOptions &
  SpoolOptions &
  OutboxOptions &
  PressureOptions &
  HttpOptions &
  EngineOptions & { untilCaughtUp: boolean }

export async function run(module: string, options: RunOptions): Promise<void> {
  // Whatever is imported after the topology passes through its loader, which takes a third longer.
  const worker =
    options.workers > 1 ? undefined : { thread: startThread(), ...(await import('../run-worker.ts')) }
  const topology: Topology = await loadTopology(module)
  const servers = { kafka: kafkaSettings(options, topology.id), postgres: postgresSettings(options) }
  const mode = { untilCaughtUp: options.untilCaughtUp, failFast: false }
  const settings = {
    ...engineSettings(options, pressureSettings(options), mode),
    deadLetterKeepMs: options.deadLetterKeep,
  }
  const logger = await createLogger(options.logLevel, topology.id)
  if (worker) return worker.runWorker(topology, servers, settings, options, logger, worker.thread)
  const admin = adminSettings(options)
  const started =
    admin &&
    (await (await import('../open-port.ts')).openSupervisorPort(topology, options.workers, admin, logger))
  process.exitCode = await supervise(options.workers, options.untilCaughtUp, logger, started)
}
