import { onTestFinished } from 'vitest'
import { defaultPressure } from '../../src/cli/pressure-settings.ts'
import { LoneGroup } from '../../src/embedded/lone-group.ts'
import type { Edges } from '../../src/engine/edges.ts'
import type { EngineSettings } from '../../src/engine/settings.ts'
import { systemClock } from '../../src/engine/system-clock.ts'
import { Worker } from '../../src/engine/worker.ts'
import { type TopologyBuilder, topology } from '../../src/index.ts'
import { KafkaLog } from '../../src/kafka/log.ts'
import { KafkaOutput } from '../../src/kafka/publish/kafka-output.ts'
import { Outbox } from '../../src/outbox/outbox.ts'
import { readDeadLetters } from '../../src/postgres/ledger/dead-letters.ts'
import { PostgresLedger } from '../../src/postgres/ledger/ledger.ts'
import { PostgresOutbox } from '../../src/postgres/ledger/outbox.ts'
import { Pool } from '../../src/postgres/pool.ts'
import { Slot } from '../../src/state/lmdb/slot.ts'
import { recordingLogger } from '../kafka/recording-logger.ts'
import { endCommands, freshFolder } from '../support/millrace.ts'
import { produce, type TestRecord } from '../support/produce.ts'
import { freshDatabase, freshTopic, sharedBrokers } from '../support/shared-servers.ts'
import { uniqueName } from '../support/unique-name.ts'

type Define = (t: TopologyBuilder) => void

const SETTINGS = {
  ...defaultPressure(),
  // A busy machine must not look like a slow sink. A test of that sets its own.
  slowCommitMs: 60_000,
  commitAgeMs: 3000,
  batchBytes: 2 ** 25,
  cacheBytes: 2 ** 25,
  queueBytes: 2 ** 24,
  shutdownMs: 10_000,
}

/** A record with a value in JSON, or a tombstone. */
export function record(key: TestRecord['key'], value: unknown, more: Partial<TestRecord> = {}): TestRecord {
  return { key, value: value === null ? null : JSON.stringify(value), ...more }
}

/** An application with a topic and a database of its own, whose workers run in this process until the test ends. */
export async function application(schema = '', partitions = 1, configs = {}) {
  const [topic, url] = await Promise.all([freshTopic({ partitions, configs }), freshDatabase()])
  const id = uniqueName()
  const stateDir = freshFolder()
  const own = new Pool({ url }, 1)
  onTestFinished(() => own.close().then(endCommands))
  await own.transaction((sql) => sql.script(schema))

  function start(
    define: Define,
    settings: Partial<EngineSettings> = {},
    folder = stateDir,
    watch: (edges: Edges) => void = () => {},
  ) {
    const { lines, logger } = recordingLogger()
    const [database, commits] = [new Pool({ url }, 2), new Pool({ url }, 1)]
    const log = new KafkaLog({ brokers: sharedBrokers(), clientId: id }, logger)
    const ledger = new PostgresLedger(id, database, commits)
    const disks = new Slot(folder, id, logger)
    const output = new KafkaOutput({ brokers: sharedBrokers(), clientId: id }, id)
    const store = new PostgresOutbox(id, database)
    const outlet = new Outbox({ store, log: output, clock: systemClock, limitBytes: 2 ** 26 })
    const edges = { log, outlet, group: new LoneGroup(), ledger, disks, clock: systemClock, logger }
    watch(edges)
    const worker = new Worker(topology(id, define), edges, {
      ...SETTINGS,
      untilCaughtUp: false,
      failFast: false,
      ...settings,
    })
    const ended = worker
      .run()
      .finally(() => Promise.all([log, output, database, commits, disks].map((edge) => edge.close())))
    const stop = (): Promise<void> => {
      worker.stop()
      return ended
    }
    onTestFinished(() => stop().catch(() => {}))
    return { worker, lines, ended, stop }
  }

  return {
    id,
    topic,
    url,
    database: own,
    start,
    send: (records: TestRecord[], to = topic) => produce(sharedBrokers(), to, records),
    /** Runs until caught up, and throws any trouble. */
    drain: (define: Define, settings: Partial<EngineSettings> = {}, folder = stateDir) =>
      start(define, { untilCaughtUp: true, failFast: true, ...settings }, folder).ended,
    /** Each row as a list of its values. */
    rows: async (sql: string) => (await own.query<object>(sql)).rows.map(Object.values),
    deadLetters: async () =>
      (await Array.fromAsync(readDeadLetters(own, id))).sort(
        (a, b) => a.partition - b.partition || a.offset - b.offset,
      ),
  }
}
