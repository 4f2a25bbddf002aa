import type { Topology } from '../../dsl/graph.ts'
import { startThread } from '../../kafka/thread/start-thread.ts'
import { loadTopology } from '../load-topology.ts'
import { createLogger } from '../logger.ts'
import type { RunOptions } from '../run-options.ts'
import { runSettings } from '../run-settings.ts'
import { adminSettings } from '../settings.ts'
import { onStopSignal } from '../stop-signal.ts'
import { supervise } from '../supervisor.ts'
import { tuneV8 } from '../tune-v8.ts'

export async function run(module: string, options: RunOptions): Promise<void> {
  // Whatever is imported after the topology passes through its loader, which takes a third longer.
  const worker =
    options.workers > 1 ? undefined : { thread: startThread(), ...(await import('../run-worker.ts')) }
  const topology: Topology = await loadTopology(module)
  const { servers, settings } = runSettings(options, topology.id)
  const logger = await createLogger(options.logLevel, topology.id, options.json)
  if (worker === undefined) {
    const admin = adminSettings(options)
    const started =
      admin &&
      (await (await import('../open-port.ts')).openSupervisorPort(topology, options.workers, admin, logger))
    process.exitCode = await supervise(options.workers, options.untilCaughtUp, logger, started)
    return
  }
  tuneV8()
  await worker.runWorker(topology, servers, settings, options, {
    logger,
    startThread: () => worker.thread,
    started: (running) => onStopSignal(() => running.worker.stop()),
  })
}
