import { existsSync } from 'node:fs'
import { glob, open, readFile, rm, writeFile } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import { eventually } from '../test/support/eventually.ts'
import { createTopic, withAdmin } from '../test/support/kafka-topic.ts'
import { run } from '../test/support/run.ts'
import type { Options } from './options.ts'
import { OrderWriter, type Recount } from './order-writer.ts'
import { progress, short } from './report.ts'
import { PARTITIONS, type Servers, startServers, TOPIC } from './servers.ts'

export interface BacklogShape {
  keys: number
  records: number
  /** Starts with one order for every key, so that the state has exactly `keys` keys. */
  everyKey?: boolean
}

/** A topic that was written in full before any worker starts. */
export interface Backlog {
  ends: number[]
  recount: Recount
}

/** An input that is written once. What `write` returns is kept with it, as JSON. */
export interface Input<Written> {
  /** Its folder under `--keep`. */
  name: string
  topic: string
  write(servers: Servers): Promise<Written>
}

/** Runs `measure` on servers that hold a backlog of orders. */
export function withBacklog<Result>(
  options: Options,
  shape: BacklogShape,
  measure: (servers: Servers, backlog: Backlog) => Promise<Result>,
): Promise<Result> {
  const name = `backlog-${Object.values(shape).join('-')}`
  return withInput(options, { name, topic: TOPIC, write: (servers) => write(servers, shape) }, measure)
}

/** Runs `measure` on servers that hold the input: written now, or found under `--keep`. */
export async function withInput<Written, Result>(
  options: Options,
  input: Input<Written>,
  measure: (servers: Servers, written: Written) => Promise<Result>,
): Promise<Result> {
  const dir = options.keep && resolve(options.keep, input.name)
  const manifest = dir && join(dir, 'backlog.json')
  const kept = manifest && existsSync(manifest)
  if (dir && !kept) await rm(dir, { recursive: true, force: true })

  await using servers = await startServers(dir)
  if (kept) await forgetEarlierRuns(servers, input.topic)
  const written: Written = kept ? JSON.parse(await readFile(manifest, 'utf8')) : await input.write(servers)
  // Otherwise the first side's commits would wait behind the topic's dirty pages.
  if (!kept) await run('sync', [])
  if (manifest) await writeFile(manifest, JSON.stringify(written))
  return await measure(servers, written)
}

/** Reads the topic into the page cache, so that no side pays for the disk and the next one profits. */
export async function warmUp({ kafka }: Servers, topic = TOPIC): Promise<void> {
  const buffer = Buffer.allocUnsafe(1024 * 1024)
  for await (const path of glob(join(kafka.dir, `**/${topic}-*/*.log`))) {
    await using file = await open(path)
    while ((await file.read(buffer)).bytesRead > 0);
  }
}

async function write({ kafka }: Servers, { keys, records, everyKey }: BacklogShape): Promise<Backlog> {
  progress(`Writing ${short(records)} orders for ${short(keys)} keys`)
  await createTopic(kafka.brokers, { name: TOPIC, partitions: PARTITIONS })
  await using writer = await OrderWriter.start(kafka.brokers, keys, PARTITIONS)
  if (everyKey) await writer.eachKey()
  const ends = await writer.uniform(everyKey ? records - keys : records)
  return { ends, recount: await writer.recount() }
}

function forgetEarlierRuns({ kafka }: Servers, input: string): Promise<void> {
  return withAdmin(kafka.brokers, async (admin) => {
    const topics = (await admin.listTopics()).filter((topic) => topic !== input)
    if (topics.length > 0) await admin.deleteTopics({ topics })
    // A group with a killed member can be deleted only once that member's session has timed out.
    await eventually(async () => {
      const groups = [...(await admin.listGroups()).keys()]
      if (groups.length > 0) await admin.deleteGroups({ groups })
    })
  })
}
