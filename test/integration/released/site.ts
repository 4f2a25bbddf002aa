import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { defaultPressure } from '../../../src/cli/pressure-settings.ts'
import { EmbeddedLog } from '../../../src/embedded/log.ts'
import { LoneGroup } from '../../../src/embedded/lone-group.ts'
import { EmbeddedOutput, TIMELESS_LIMITS } from '../../../src/embedded/output.ts'
import { memoryShelf } from '../../../src/embedded/shelf.ts'
import { systemClock } from '../../../src/engine/system-clock.ts'
import { Worker } from '../../../src/engine/worker.ts'
import { runFeed } from '../../../src/feeds/run-feed.ts'
import { Outbox } from '../../../src/outbox/outbox.ts'
import { PostgresLedger } from '../../../src/postgres/ledger/ledger.ts'
import { requestReplay } from '../../../src/postgres/ledger/letter-actions.ts'
import { PostgresOutbox } from '../../../src/postgres/ledger/outbox.ts'
import { Pool } from '../../../src/postgres/pool.ts'
import { SpoolKey } from '../../../src/spool/key.ts'
import { SpooledLog } from '../../../src/spool/spooled-log.ts'
import { Slot } from '../../../src/state/lmdb/slot.ts'
import { partitionOf } from '../../../src/state/partition-of.ts'
import { Span } from '../../../src/state/span.ts'
import { recordingLogger } from '../../kafka/recording-logger.ts'
import { APPLICATION, job, PARTITIONS, round, SOURCES, START, TABLES } from './job.ts'

export const KEY = new SpoolKey('ab'.repeat(32))
const HOUR_MS = 3_600_000
const SETTINGS = {
  ...defaultPressure(),
  commitAgeMs: 3000,
  batchBytes: 2 ** 25,
  cacheBytes: 2 ** 25,
  queueBytes: 2 ** 24,
  shutdownMs: 10_000,
  untilCaughtUp: false,
  failFast: true,
}

/** The job's database, topics and folder. The topics are in memory, where their ids are the same in every run. */
export class Site {
  readonly database: Pool
  readonly log = new EmbeddedLog(systemClock, memoryShelf)
  readonly output = new EmbeddedOutput(this.log, () => PARTITIONS, TIMELESS_LIMITS)
  readonly stateDir: string
  readonly #inbox: string
  readonly #logger = recordingLogger().logger

  constructor(url: string, folder: string) {
    this.database = new Pool({ url }, 3)
    this.stateDir = join(folder, 'state')
    this.#inbox = join(folder, 'inbox')
    mkdirSync(this.#inbox)
    for (const topic of SOURCES) this.log.ensure(topic, PARTITIONS)
  }

  /** An `unreadable` round takes up its offsets, so that its records can come only from a spool. */
  send(number: number, form?: 'unreadable'): void {
    for (const topic of SOURCES) {
      for (const { key, value, timestamp } of round(topic, number)) {
        const bytes = Buffer.from(key)
        const partition = partitionOf(new Span().set(bytes, 0, bytes.length), PARTITIONS)
        const record = { key: bytes, value: Buffer.from(form ?? JSON.stringify(value)), timestamp }
        this.log.partitions(topic)[partition]!.append([record])
      }
    }
  }

  /** Runs `work` on the slot and its spool. */
  async inSlot(
    key: SpoolKey | undefined,
    work: (spool: SpooledLog, slot: Slot) => Promise<void>,
  ): Promise<void> {
    const logger = this.#logger
    const slot = new Slot(this.stateDir, APPLICATION, logger)
    const options = { pathOf: (name) => slot.pathOf(name), limitBytes: 2 ** 26, marks: SETTINGS }
    const spool = await SpooledLog.open(this.log, { ...options, key, clock: systemClock, logger })
    await work(spool, slot).finally(() => spool.close().then(() => slot.close()))
  }

  /** Runs a worker while `work` lasts, or the mended code to the end of time, two hours later. */
  run(work?: () => Promise<void>): Promise<void> {
    const isMended = work === undefined
    writeFileSync(join(this.#inbox, 'rows.csv'), `n\n1\n2\n${isMended ? '3\n' : ''}`)
    const shiftMs = START + (isMended ? 3 : 1) * HOUR_MS - systemClock.now()
    const clock = { ...systemClock, now: () => systemClock.now() + shiftMs }
    return this.inSlot(KEY, async (spool, disks) => {
      const store = new PostgresOutbox(APPLICATION, this.database)
      const outlet = new Outbox({ store, log: this.output, clock, limitBytes: 2 ** 26 })
      const ledger = new PostgresLedger(APPLICATION, this.database)
      const edges = { log: spool, spool, outlet, group: new LoneGroup(), ledger, disks, runFeed, clock }
      const worker = new Worker(
        job({ isMended, folder: this.#inbox }),
        { ...edges, logger: this.#logger },
        { ...SETTINGS, untilCaughtUp: isMended, endsTime: isMended },
      )
      await Promise.all([worker.run(), work?.().finally(() => worker.stop())])
    })
  }

  /** Goes on from what is stored, through one more round, and gives all results. */
  async finish(): Promise<Record<string, string[]>> {
    this.send(3)
    await requestReplay(this.database, APPLICATION, {})
    await this.run()
    const results = { copies: this.#copies() }
    for (const table of [...TABLES, 'millrace.dead_letters']) {
      const columns = TABLES.includes(table) ? '*' : 'topic, key, step, code'
      const { rows } = await this.database.query<object>(`select ${columns} from ${table}`)
      results[table] = rows.map((row) => Object.values(row).join(' ')).sort()
    }
    return results
  }

  #copies(): string[] {
    return this.log.partitions('copies').flatMap((partition) => {
      const values: string[] = []
      while (values.length < partition.end) {
        for (const cursor = partition.batchAt(values.length).open(0); cursor.next(); )
          values.push(cursor.bytes.toString('utf8', cursor.valueStart, cursor.valueEnd))
      }
      return values
    })
  }
}
