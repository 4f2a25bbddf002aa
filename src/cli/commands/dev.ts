import { mkdtempSync, rmSync } from 'node:fs'
import { constants, tmpdir } from 'node:os'
import { join } from 'node:path'
import type { Topology } from '../../dsl/graph.ts'
import { readInputFile } from '../../embedded/input-file.ts'
import { EmbeddedLog } from '../../embedded/log.ts'
import { LoneGroup } from '../../embedded/lone-group.ts'
import { EmbeddedDatabase } from '../../embedded/pglite.ts'
import { systemClock } from '../../engine/system-clock.ts'
import { Worker } from '../../engine/worker.ts'
import { MillraceError } from '../../error.ts'
import { PostgresLedger } from '../../postgres/ledger/ledger.ts'
import { Slot } from '../../state/lmdb/slot.ts'
import { showDeadLetters, showQuery, showTables } from '../dev-results.ts'
import { loadTopology } from '../load-topology.ts'
import { createLogger } from '../logger.ts'
import type { EngineOptions } from '../options.ts'
import { engineSettings } from '../settings.ts'

type DevOptions = EngineOptions & { input?: string[]; key?: string; query?: string }

/** Runs the real engine on files and an empty database. Nothing is kept afterwards. */
export async function dev(module: string, options: DevOptions): Promise<void> {
  const topology = await loadTopology(module)
  const inputs = (options.input ?? []).map((input) => parseInput(input, topology))
  const logger = await createLogger(options.logLevel, topology.id)
  const folder = mkdtempSync(join(tmpdir(), 'millrace-dev-'))
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }))
  for (const signal of ['SIGINT', 'SIGTERM'] as const)
    process.once(signal, () => process.exit(128 + constants.signals[signal]))

  const log = new EmbeddedLog(folder)
  for (const { topic, file } of inputs) {
    const records = await log.append(topic, readInputFile(file, options.key))
    logger.info({ topic, records }, 'input loaded')
  }
  const database = await EmbeddedDatabase.open()
  const ledger = new PostgresLedger(topology.id, database)
  const disks = new Slot(folder, topology.id, logger)
  const edges = { log, group: new LoneGroup(), ledger, disks, clock: systemClock, logger }
  await new Worker(topology, edges, engineSettings(options, { untilCaughtUp: true, failFast: true })).run()

  await (options.query === undefined ? showTables(database, topology) : showQuery(database, options.query))
  await showDeadLetters(database, topology.id)
}

function parseInput(input: string, topology: Topology): { topic: string; file: string } {
  const [, topic, file] = /^([^=]+)=(.+)$/s.exec(input) ?? []
  const topics = topology.sources.map((source) => source.topic)
  if (topic !== undefined && file !== undefined && topics.includes(topic)) return { topic, file }
  const message = `--input ${input} must be <topic>=<file>, with a topic that the topology reads: ${topics.join(', ')}`
  throw new MillraceError('SETTING_INVALID', message)
}
