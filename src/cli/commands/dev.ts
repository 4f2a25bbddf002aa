import { mkdtempSync, rmSync } from 'node:fs'
import { constants, tmpdir } from 'node:os'
import { join } from 'node:path'
import type { FileOptions } from '../../dsl/feeds/file-options.ts'
import { EmbeddedLog } from '../../embedded/log.ts'
import { LoneGroup } from '../../embedded/lone-group.ts'
import { EmbeddedOutput, TIMELESS_LIMITS } from '../../embedded/output.ts'
import { EmbeddedDatabase } from '../../embedded/pglite.ts'
import { fileShelf } from '../../embedded/shelf.ts'
import type { Logger } from '../../engine/ports/logger.ts'
import { systemClock } from '../../engine/system-clock.ts'
import { Worker } from '../../engine/worker.ts'
import { runFeed } from '../../feeds/run-feed.ts'
import { Outbox } from '../../outbox/outbox.ts'
import { PostgresLedger } from '../../postgres/ledger/ledger.ts'
import { PostgresOutbox } from '../../postgres/ledger/outbox.ts'
import { Slot } from '../../state/lmdb/slot.ts'
import { devInputs, withoutFeedsOf } from '../dev-inputs.ts'
import { keepDeadLetters, loadInputs } from '../dev-load.ts'
import { showDeadLetters, showQuery, showRows, showTables } from '../dev-results.ts'
import { chosenTopic, showTopic, showTopics } from '../dev-topics.ts'
import { loadTopology } from '../load-topology.ts'
import { createLogger } from '../logger.ts'
import { type EngineOptions, OUTBOX_OPTIONS } from '../options.ts'
import { defaultPressure } from '../pressure-settings.ts'
import { engineSettings } from '../settings.ts'

type DevOptions = EngineOptions &
  FileOptions & { input?: string[]; key?: string[]; query?: string; output?: string; json?: boolean }

/** Runs the real engine on files and an empty database. Nothing is kept afterwards. */
export async function dev(module: string, options: DevOptions): Promise<void> {
  const topology = await loadTopology(module)
  const inputs = devInputs(topology, options.input ?? [], options.key ?? [])
  const chosen = options.output === undefined ? undefined : chosenTopic(topology, options.output)
  const logger = withoutDlqAdvice(await createLogger(options.logLevel, topology.id))
  const folder = mkdtempSync(join(tmpdir(), 'millrace-dev-'))
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }))
  for (const signal of ['SIGINT', 'SIGTERM'] as const)
    process.once(signal, () => process.exit(128 + constants.signals[signal]))

  const log = new EmbeddedLog(systemClock, fileShelf(folder))
  const refused = await loadInputs(log, inputs, options, logger)
  logger.info({}, 'starting an embedded Postgres')
  const database = await EmbeddedDatabase.open()
  const ledger = new PostgresLedger(topology.id, database)
  const disks = new Slot(folder, topology.id, logger)
  const outlet = new Outbox({
    store: new PostgresOutbox(topology.id, database),
    // Ending time closes windows that end in the future.
    log: new EmbeddedOutput(log, () => 1, TIMELESS_LIMITS),
    clock: systemClock,
    limitBytes: OUTBOX_OPTIONS.outboxLimit.parse(OUTBOX_OPTIONS.outboxLimit.default),
  })
  const edges = { log, outlet, group: new LoneGroup(), ledger, disks, runFeed, clock: systemClock, logger }
  // Nothing is kept, so a flood of dead letters does no harm, and their reasons say more than a halt.
  const pressure = { ...defaultPressure(), floodCount: Infinity }
  await new Worker(withoutFeedsOf(inputs, topology), edges, {
    ...engineSettings(options, pressure, { untilCaughtUp: true, failFast: true }),
    endsTime: true,
  }).run()

  await keepDeadLetters(database, topology.id, refused)
  if (chosen !== undefined) await showTopic(log, chosen)
  else if (options.query !== undefined) await showQuery(database, options.query)
  else if (options.json) await showRows(database, topology)
  else await showTables(database, topology).then(() => showTopics(log, topology))
  await showDeadLetters(database, topology.id)
}

/** `dlq list` cannot reach this database. The dead letters are shown at the end instead. */
function withoutDlqAdvice(logger: Logger): Logger {
  const warn: Logger['warn'] = (fields, message) => {
    if (!message.includes('dlq list')) logger.warn(fields, message)
  }
  return Object.assign(Object.create(logger), { warn })
}
