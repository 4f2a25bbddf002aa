import { deepStrictEqual, strictEqual } from 'node:assert'
import { mkdtemp, rm, stat, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Inbox } from '../../src/engine/ports/log.ts'
import { KafkaLog } from '../../src/kafka/log.ts'
import { Daemon } from '../../test/support/daemon.ts'
import { createTopic } from '../../test/support/kafka-topic.ts'
import { parseLog } from '../../test/support/millrace.ts'
import { run } from '../../test/support/run.ts'
import type { Options } from '../options.ts'
import { fixed, megabytes, printTable, progress, short } from '../report.ts'
import { PARTITIONS, type Servers, startServers } from '../servers.ts'
import { Usage } from '../usage.ts'

/** These come to 2 GB. */
const ROWS = 19_000_000
const ROWS_AT_ONCE = 10_000
const ROOT = join(import.meta.dirname, '../..')

interface Totals {
  rows: number
  quantity: number
}

/** A feed that loads a CSV file into a topic, against the parser that it uses making objects of the same file. Gives the feed's seconds. */
export async function feed(options: Options): Promise<number> {
  const rows = options.records ?? ROWS
  await using cleanup = new AsyncDisposableStack()
  const dir = await mkdtemp(join(tmpdir(), 'millrace-bench-'))
  cleanup.defer(() => rm(dir, { recursive: true }))
  const servers = cleanup.use(await startServers())
  const file = join(dir, 'stock.csv')
  const expected = { rows, quantity: 0 }
  await writeFile(file, stockRows(expected))
  const { size } = await stat(file)
  // Otherwise the first side would share the machine with the writing of the file.
  await run('sync', [])

  progress('Running the parser alone')
  const bare = JSON.parse(await run(process.execPath, [join(ROOT, 'bench/bare-parser.ts'), file]))
  strictEqual(bare.rows, rows)
  progress('Running Millrace')
  const { seconds, cpuSeconds, peaks } = await load(servers, dir, options)
  progress('Reading the topic back')
  deepStrictEqual(await totalsOf(servers.kafka.brokers), expected)

  const rates = (time: number): Record<string, string> => ({
    seconds: fixed(time, 1),
    'rows a second': short(rows / time),
    'MB a second': megabytes(size / time),
    share: fixed(bare.seconds / time, 2),
  })
  printTable(`Feed: ${short(rows)} rows, ${megabytes(size)} MB of CSV. The topic equals the recount.`, [
    { side: 'Papa Parse alone', ...rates(bare.seconds) },
    {
      side: 'Millrace, from its claim',
      ...rates(seconds),
      "worker's CPU, s": fixed(cpuSeconds, 1),
      'peak RssAnon by quarter, MB': peaks.map((bytes) => megabytes(bytes)).join(', '),
    },
  ])
  return seconds
}

/** One name in five is quoted. */
function* stockRows(totals: Totals): Generator<string> {
  yield 'SKU,Warehouse,Name,Quantity,Price,Counted On,Active,Note\n'
  for (let first = 0; first < totals.rows; first += ROWS_AT_ONCE) {
    let text = ''
    for (let n = first; n < Math.min(first + ROWS_AT_ONCE, totals.rows); n++) {
      const name = n % 5 === 0 ? `"Bolt, hex ""M${n % 24}"" zinc"` : `Hex bolt M${n % 24} zinc plated`
      const price = (((n * 7919) % 99_991) / 100).toFixed(2)
      const note = `Counted by the night shift in aisle ${n % 90}`
      text += `SKU-${1e7 + n},W${n % 40},${name},${n % 977},${price},2026-04-${10 + (n % 18)},${n % 7 > 0},${note}\n`
      totals.quantity += n % 977
    }
    yield text
  }
}

async function load(
  { kafka, postgres }: Servers,
  dir: string,
  { nodeFlags, workerFlags, showLogs }: Options,
): Promise<{ seconds: number; cpuSeconds: number; peaks: number[] }> {
  await createTopic(kafka.brokers, { name: 'stock', partitions: PARTITIONS })
  const servers = { KAFKA_BROKERS: kafka.brokers.join(), DATABASE_URL: await postgres.createDatabase() }
  const command = [join(ROOT, 'bin/millrace.js'), 'run', join(ROOT, 'bench/topologies/stock-file.ts')]
  const flags = ['--until-caught-up', '--state-dir', join(dir, 'state'), ...workerFlags]
  const worker = new Daemon(process.execPath, [...nodeFlags, ...command, ...flags], {
    logFile: join(dir, 'worker.log'),
    env: { ...process.env, ...servers, FOLDER: dir },
  })
  const ended = worker.exited.then(() => Date.now())
  const usage = new Usage(worker.pid)
  const readings: number[] = []
  let cpuMs = 0
  for (; worker.running; await sleep(200)) {
    usage.peakBytes = 0
    cpuMs = usage.sample()
    readings.push(usage.peakBytes)
  }
  if (showLogs) console.error(worker.log())
  strictEqual(await worker.exited, 0, worker.log())
  const quarters = Map.groupBy(readings, (_, i) => Math.floor((4 * i) / readings.length))
  return {
    seconds: ((await ended) - parseLog(worker.log(), /task claimed/)[0]!.time) / 1000,
    cpuSeconds: cpuMs / 1000,
    peaks: Array.from(quarters.values(), (quarter) => Math.max(...quarter)),
  }
}

async function totalsOf(brokers: string[]): Promise<Totals> {
  const quiet = (): void => {}
  const log = new KafkaLog(
    { brokers, clientId: 'recount' },
    { debug: quiet, info: quiet, warn: quiet, error: quiet },
  )
  const totals = { rows: 0, quantity: 0 }
  const topic = await log.describe('stock')
  const read = (partition: number, end: number): Promise<void> =>
    new Promise((resolve, reject) => {
      const push: Inbox['push'] = (batches, next) => {
        for (const batch of batches) {
          for (const cursor = batch.open(0); cursor.next(); totals.rows++) {
            totals.quantity += JSON.parse(
              cursor.bytes.toString('utf8', cursor.valueStart, cursor.valueEnd),
            ).quantity
          }
        }
        if (next >= end) resolve()
      }
      log.read(
        { topic, partition, offset: 0, fixedPartitions: false },
        { hasRoom: () => true, push, fail: reject },
      )
    })
  await Promise.all((await log.bounds(topic, true)).map(({ end }, partition) => read(partition, end)))
  await log.close()
  return totals
}
