import { setTimeout as sleep } from 'node:timers/promises'
import type { Worker as Thread } from 'node:worker_threads'
import { followTuning } from '../control/follow-tuning.ts'
import type { Topology } from '../dsl/graph.ts'
import type { Figures } from '../engine/figures/figures.ts'
import { Meter } from '../engine/figures/meter.ts'
import type { Logger } from '../engine/ports/logger.ts'
import type { EngineSettings } from '../engine/settings.ts'
import { systemClock } from '../engine/system-clock.ts'
import { Worker } from '../engine/worker.ts'
import { runFeed } from '../feeds/run-feed.ts'
import { KafkaThread } from '../kafka/thread/kafka-thread.ts'
import { Outbox } from '../outbox/outbox.ts'
import { PostgresLedger } from '../postgres/ledger/ledger.ts'
import { PostgresOutbox } from '../postgres/ledger/outbox.ts'
import { PostgresReports } from '../postgres/ledger/reports.ts'
import { Pool } from '../postgres/pool.ts'
import { OpenDisks } from '../queries/open-disks.ts'
import { StateQueries } from '../queries/state-queries.ts'
import { identityOf } from '../report/identity.ts'
import { Reporter } from '../report/reporter.ts'
import { SpooledLog } from '../spool/spooled-log.ts'
import { Slot } from '../state/lmdb/slot.ts'
import type { RunOptions } from './run-options.ts'
import type { ServerSettings } from './run-settings.ts'
import { adminSettings } from './settings.ts'
import { spoolKey } from './spool-key.ts'

/** Beside the one for commits: for restores, claims, checks and the commits of a task in trouble. */
const OTHER_CONNECTIONS = 2
/** A connection to a server that has gone away may never close. */
const CLOSE_MS = 1000

export interface Running {
  worker: Worker
  queries: StateQueries
}

/** What a worker gets from the program that it runs in. */
export interface WorkerHost {
  logger: Logger
  startThread: () => Thread
  started: (running: Running) => void
}

/** Runs one worker on real servers in this process, until it is caught up or told to stop. */
export async function runWorker(
  topology: Topology,
  servers: ServerSettings,
  settings: EngineSettings,
  options: RunOptions,
  { logger, startThread, started }: WorkerHost,
): Promise<void> {
  const key = await spoolKey(options)
  const admin = adminSettings(options)
  const commits = new Pool(servers.postgres, 1)
  const database = new Pool(servers.postgres, OTHER_CONNECTIONS)
  const slot = new Slot(options.stateDir, topology.id, logger)
  const membership = {
    settings: servers.kafka,
    groupId: topology.id,
    instanceId: slot.instanceId,
    sessionTimeoutMs: options.sessionTimeout,
    stuckAfterMs: options.stuckAfter,
  }
  const kafka = new KafkaThread(membership, logger, startThread())
  const ledger = new PostgresLedger(topology.id, database, commits)
  let closePort: (() => void) | undefined
  let reporter: Reporter | undefined
  try {
    const clock = systemClock
    const meter = new Meter()
    const pathOf = (name: string): string => slot.pathOf(name)
    const spool = await SpooledLog.open(kafka.log, {
      pathOf,
      limitBytes: options.spoolLimit,
      marks: settings,
      key,
      clock,
      logger,
      meter,
    })
    const store = new PostgresOutbox(topology.id, database)
    const outlet = new Outbox({ store, log: kafka.output, clock, limitBytes: options.outboxLimit })
    const disks = new OpenDisks(slot)
    const edges = {
      log: spool,
      spool,
      outlet,
      group: kafka.group,
      ledger,
      disks,
      runFeed,
      clock,
      logger,
      meter,
    }
    const worker = new Worker(topology, edges, settings)
    const figures = (): Figures => worker.figures()
    reporter = new Reporter({
      ...edges,
      log: kafka.log,
      outbox: outlet,
      identity: identityOf(slot, admin?.address ?? null),
      figures,
      retentionMs: async (topic) => (await outlet.destination(topic)).limits.retentionMs ?? Infinity,
      store: new PostgresReports(topology.id, database),
    })
    if (admin) {
      const { openWorkerPort } = await import('./open-port.ts')
      const parts = {
        meter,
        reporter,
        figures,
        spool,
        slot,
        disks,
        sql: database,
        pools: [commits, database],
      }
      closePort = await openWorkerPort(topology, parts, admin, logger)
    }
    reporter.start()
    const queries = new StateQueries(topology, database, disks)
    const tuning = followTuning(worker, database, topology.id, edges)
    started({ worker, queries })
    await worker.run().finally(() => {
      tuning.stop()
      return spool.close()
    })
  } finally {
    closePort?.()
    if (reporter) await Promise.race([reporter.stop(), sleep(CLOSE_MS, undefined, { ref: false })])
    const closed = Promise.allSettled([kafka, commits, database].map((edge) => edge.close()))
    await slot.close()
    await Promise.race([closed, sleep(CLOSE_MS)])
  }
}
