import { globSync, statSync } from 'node:fs'
import { rename } from 'node:fs/promises'
import { join } from 'node:path'
import { survey } from '../../src/spool/survey.ts'
import { type Backlog, warmUp, withBacklog } from '../backlog.ts'
import { now } from '../clock.ts'
import { type Drained, WARM_UP_SHARE } from '../drain.ts'
import { APPLICATION, startMillrace } from '../millrace-side.ts'
import type { Options } from '../options.ts'
import { onMillrace } from '../race.ts'
import { fixed, megabytes, printTable, progress, short } from '../report.ts'
import { PARTITIONS } from '../servers.ts'
import { slope, sum } from '../statistics.ts'
import { Trial } from '../trial.ts'
import { Usage } from '../usage.ts'

/** About 3.6 GB, so that a replay makes enough commits for a steady rate. */
const RECORDS = 16_000_000
const SAMPLE_MS = 100

interface Sample {
  at: number
  spooled: number
  memory: number
}

/** With Postgres stopped under a backlog: memory and the spool's fill rate, and then its replay against Kafka's. */
export async function spool(options: Options): Promise<void> {
  const [keys = 10_000] = options.keys ?? []
  const records = options.records ?? RECORDS
  await withBacklog(options, { keys, records }, async (servers, backlog) => {
    progress('Spooling with Postgres stopped')
    await warmUp(servers)
    await using outage = await Trial.start(servers, options)
    const samples = await fill(outage, backlog)

    const drains: Record<string, Drained> = {}
    for (const source of ['the spool', 'Kafka']) {
      progress(`Reading from ${source}`)
      await using trial = await Trial.start(servers, options)
      // A trial's observer does not outlive its Postgres, so the spool is replayed into a new database.
      if (source === 'the spool') await rename(join(outage.dir, 'state'), join(trial.dir, 'state'))
      else await warmUp(servers)
      drains[source] = await onMillrace(trial, backlog, 1)
      await trial.verify(backlog.recount)
    }

    const size = `${short(records)} records, ${short(keys)} keys`
    printTable(`Spool: ${size}, with Postgres stopped.`, [fillRow(samples)])
    printTable(
      `Replay: ${size}. Results equal the recount.`,
      Object.entries(drains).map(([source, { rate, program, kafka, peakBytes, seconds }]) => ({
        from: source,
        'records/s': fixed(rate),
        'CPU µs/record': fixed(program, 2),
        'in Kafka': fixed(kafka, 2),
        'peak MB': megabytes(peakBytes),
        'start to end, s': fixed(seconds, 1),
      })),
    )
  })
}

/** Stops Postgres once the tasks are claimed, and starts it once the whole backlog is spooled. */
async function fill(trial: Trial, backlog: Backlog): Promise<Sample[]> {
  const { postgres } = trial.servers
  const folder = join(trial.dir, 'state', APPLICATION)
  await trial.observer[Symbol.asyncDispose]()
  const worker = startMillrace(trial)
  await trial.until(() => worker.log().match(/task claimed/g)?.length === PARTITIONS)
  await postgres.shutDown()
  const samples: Sample[] = []
  await trial.until(async () => {
    const usage = new Usage(worker.pid)
    usage.sample()
    const spooled = sum(globSync(join(folder, '*/spool/*/segment-*')).map((file) => statSync(file).size))
    const hasGrown = spooled !== samples.at(-1)?.spooled
    samples.push({ at: now(), spooled, memory: usage.peakBytes })
    if (hasGrown || spooled === 0) return false
    const reports = await survey(folder, { verify: false })
    return backlog.ends.every((end, partition) => reports[partition]?.ranges.at(-1)?.next === end)
  }, SAMPLE_MS)
  await worker.stop()
  await postgres.start()
  return samples
}

function fillRow(samples: Sample[]): Record<string, string> {
  const total = samples.at(-1)!.spooled
  const start = samples.findLast(({ spooled }) => spooled === 0)!
  const end = samples.find(({ spooled }) => spooled === total)!
  const warm = samples.filter(({ at, spooled }) => spooled >= WARM_UP_SHARE * total && at <= end.at)
  const growth = slope(
    warm,
    ({ spooled }) => spooled,
    ({ memory }) => memory,
  )
  return {
    'spooled MB': megabytes(total),
    'MB/s': megabytes((1000 * total) / (end.at - start.at)),
    'peak RssAnon, MB': megabytes(Math.max(...samples.map(({ memory }) => memory))),
    'at a fifth': megabytes(warm[0]!.memory),
    'at the end': megabytes(end.memory),
    'trend, MB per GB spooled': fixed(1000 * growth, 1),
  }
}
