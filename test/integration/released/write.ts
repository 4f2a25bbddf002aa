// Run at a release, this stores what that release leaves behind: node test/integration/released/write.ts
import assert from 'node:assert'
import { globSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import manifest from '../../../package.json' with { type: 'json' }
import { decodeOutput } from '../../../src/outbox/encoded-output.ts'
import { readPlan } from '../../../src/postgres/ledger/plans.ts'
import { eventually } from '../../support/eventually.ts'
import { endCommands, freshFolder } from '../../support/millrace.ts'
import { startPostgres } from '../../support/postgres-server.ts'
import { type Fixture, schemaOf, writeFixture } from './fixture.ts'
import { APPLICATION, job, PARTITIONS, SOURCES } from './job.ts'
import { KEY, Site } from './site.ts'

/** Calls that never end keep the worker from catching up, so it has done what it can once it commits no more. */
async function atRest({ database }: Site): Promise<void> {
  const commits = () => database.query('select array_agg(commit_id order by 1)::text from millrace.tasks')
  for (let before: unknown, now: unknown; before === undefined || now !== before; ) {
    await sleep(2000)
    before = now
    now = await commits().then(JSON.stringify, () => undefined)
  }
}

/** The first round is published, and the output of the second stays in the outbox. */
async function processRounds(site: Site): Promise<Pick<Fixture, 'batches' | 'markers'>> {
  const [batches, markers] = [[], {}]
  let isCut = false
  const producerOf = site.output.producer.bind(site.output)
  site.output.producer = async (task) => {
    const producer = await producerOf(task)
    const publish = async (outputs, marker) => {
      if (isCut) await new Promise(() => {})
      for (const { batch, ...place } of outputs.flatMap(decodeOutput))
        batches.push({ ...place, bytes: batch.toString('base64') })
      markers[task] = marker
      await producer.publish(outputs, marker)
    }
    return { ...producer, publish }
  }
  site.send(0)
  await site.run(async () => {
    await atRest(site)
    isCut = true
    site.send(1)
    await atRest(site)
  })
  site.output.producer = producerOf
  return { batches, markers }
}

/** The third round is spooled, and half of it with encryption. */
async function spoolRound(site: Site): Promise<void> {
  const requests = []
  for (const topic of await Promise.all(SOURCES.map((name) => site.log.describe(name)))) {
    for (const [partition, { end }] of site.log.partitions(topic.name).entries())
      requests.push({ topic, partition, offset: end, fixedPartitions: true })
  }
  site.send(2)
  const grown = requests.filter(
    ({ topic, partition, offset }) => site.log.partitions(topic.name)[partition].end > offset,
  )
  for (let partition = 0; partition < PARTITIONS; partition++) {
    await site.inSlot(partition === 0 ? undefined : KEY, async (spool) => {
      spool.fill(grown.filter((request) => request.partition === partition))
      const due = grown.filter((request) => request.partition <= partition).length
      await eventually(() =>
        assert.equal(spool.usage().partitions.filter(({ oldest }) => oldest).length, due),
      )
      await sleep(1000)
    })
  }
}

async function rowsOf({ database }: Site): Promise<Fixture['rows']> {
  const tables = `select schemaname || '.' || tablename as name from pg_tables where schemaname in ('millrace', 'public')`
  const stored = {}
  for (const { name } of (await database.query(tables)).rows)
    stored[name] = (
      await database.query(`select coalesce(json_agg(t), '[]') as all from ${name} t`)
    ).rows[0].all
  for (const table of ['changelog', 'snapshots', 'outbox', 'dead_letters', 'once', 'deleted_keys'])
    assert(stored[`millrace.${table}`].length > 0, `${table} is empty`)
  return stored
}

function filesOf({ stateDir }: Site): Fixture['files'] {
  const paths = globSync('**', { cwd: stateDir }).filter((path) => statSync(join(stateDir, path)).isFile())
  return Object.fromEntries(paths.map((path) => [path, readFileSync(join(stateDir, path), 'base64')]))
}

/** A store that has no entry guards nothing. */
async function emptyStores(site: Site): Promise<string[]> {
  const { stages } = await readPlan(site.database, APPLICATION)
  const empty = new Set(stages.flatMap(({ stores }) => stores))
  await site.inSlot(KEY, async (_, slot) => {
    for (const task of slot.tasks()) {
      const disk = await slot.open(task)
      for (const store of empty) if (disk.scan(store.id, null, 1).entries.length > 0) empty.delete(store)
      await disk.close()
    }
  })
  return Array.from(empty, ({ name }) => name)
}

const postgres = await startPostgres()
const folder = freshFolder()
const site = new Site(postgres.url, folder)
try {
  const published = await processRounds(site)
  await spoolRound(site)
  console.log('Stores without an entry:', await emptyStores(site))
  const schema = schemaOf(job({ isMended: false, folder }).setup)
  const stored = { schema, rows: await rowsOf(site), ...published, files: filesOf(site) }
  writeFixture(`release-${manifest.version}.json.br`, { ...stored, results: await site.finish() })
} finally {
  await site.database.close()
  await Promise.all([postgres.stop(), endCommands()])
}
