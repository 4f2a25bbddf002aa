import { globSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { brotliCompressSync, brotliDecompressSync } from 'node:zlib'
import { changesAfter } from '../../../src/postgres/ledger/schema.ts'
import { APPLICATION, PARTITIONS } from './job.ts'
import type { Site } from './site.ts'

const FIXTURES = join(import.meta.dirname, '../fixtures')

/** Oldest first. From 0.2 on, `write.ts` stores every kind of state, an outbox and a spool, with the results that they must give. */
export const RELEASES: string[] = globSync('*.json.br', { cwd: FIXTURES }).sort(
  new Intl.Collator('en', { numeric: true }).compare,
)

/** All that a release had stored when it stopped, with bytes in base64. */
export interface Fixture {
  /** The SQL that had run. */
  schema: string[]
  /** By table. */
  rows: Record<string, object[]>
  /** The record batches that it had published. */
  batches: { topic: string; partition: number; bytes: string }[]
  markers: Record<string, string>
  /** Local state and the spool, by path. */
  files: Record<string, string>
  /** What that same release ended on when it went on from here. */
  results: Record<string, string[]>
}

export function writeFixture(name: string, fixture: Fixture): void {
  writeFileSync(join(FIXTURES, name), brotliCompressSync(JSON.stringify(fixture)))
}

export function readFixture(name: string): Fixture {
  return JSON.parse(brotliDecompressSync(readFileSync(join(FIXTURES, name))).toString())
}

export function schemaOf(setup: string[]): string[] {
  return changesAfter(0, [], APPLICATION, setup).map(({ sql }) => sql)
}

export async function insertRows(database: Site['database'], table: string, rows: object[]): Promise<void> {
  const insert = `insert into ${table} overriding system value select * from json_populate_recordset(null::${table}, $1)`
  await database.query(insert, [JSON.stringify(rows)])
}

export async function restore(site: Site, fixture: Fixture, keeps: (path: string) => boolean): Promise<void> {
  const { database, log, output } = site
  await database.transaction((sql) => sql.script(fixture.schema.join(';\n')))
  for (const [table, rows] of Object.entries(fixture.rows)) await insertRows(database, table, rows)
  await database.query(`select setval(oid, 1000) from pg_class where relkind = 'S'`)
  for (const { topic, partition, bytes } of fixture.batches)
    log.ensure(topic, PARTITIONS)[partition]!.appendBatch(Buffer.from(bytes, 'base64'))
  for (const [task, marker] of Object.entries(fixture.markers))
    await (await output.producer(task)).publish([], marker)
  for (const [path, bytes] of Object.entries(fixture.files).filter(([path]) => keeps(path))) {
    mkdirSync(dirname(join(site.stateDir, path)), { recursive: true })
    writeFileSync(join(site.stateDir, path), bytes, 'base64')
  }
  site.send(0)
  site.send(1)
  site.send(2, 'unreadable')
}
