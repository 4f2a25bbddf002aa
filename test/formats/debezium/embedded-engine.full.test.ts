import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import pg from 'pg'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { Halt } from '../../../src/error.ts'
import { avro } from '../../../src/formats/avro/index.ts'
import { debezium, debeziumKey } from '../../../src/formats/debezium/debezium.ts'
import { Decimal } from '../../../src/formats/decimal.ts'
import { Instant } from '../../../src/formats/instant.ts'
import { eventually } from '../../support/eventually.ts'
import { FAST_START } from '../../support/java.ts'
import { type PostgresServer, startPostgres } from '../../support/postgres-server.ts'
import { query } from '../../support/query.ts'
import { classPathOf, javaHome } from '../../support/tools.ts'
import { framed } from '../registry/fake-registry.ts'
import { reach, read, registry } from '../registry/rig.ts'

const ID = 9007199254740993n

/** Each column's type, a value in SQL, and that value as a topology gets it. */
const COLUMNS = {
  price: ['numeric(12,3)', '27.100', new Decimal('27.1')],
  free: ['numeric', '-12345678901234567890.123456789', new Decimal('-12345678901234567890.123456789')],
  prices: ['numeric(5,2)[]', "'{-1.50}'", [new Decimal('-1.5')]],
  zoned: ['timestamptz', "'2024-03-01 17:00:35.123897+07'", new Instant(1709287235123, 897)],
  local_us: ['timestamp', "'2024-03-01 10:00:35.123897'", '2024-03-01T10:00:35.123897'],
  local_ms: ['timestamp(3)', "'1969-12-31 23:59:59.999'", '1969-12-31T23:59:59.999000'],
  never: ['timestamp', "'infinity'", 'infinity'],
  always: ['timestamptz', "'-infinity'", '-infinity'],
  day: ['date', "'2024-02-29'", '2024-02-29'],
  clock: ['time', "'10:00:35.123897'", '10:00:35.123897'],
  span: ['interval', "'-90.5 seconds'", 'PT-90.5S'],
  doc: ['jsonb', `'{"id": ${ID}}'`, { id: ID }],
  raw: ['bytea', "'\\x00ff'", Buffer.of(0, 255)],
  ratio: ['float8', "'NaN'", Number.NaN],
  five: ['int default 5', 'null', null],
}
const ROW = {
  id: ID,
  ...Object.fromEntries(Object.entries(COLUMNS).map(([name, column]) => [name, column[2]])),
}

const many = (item) => `(select array_agg(${item}) from generate_series(1, 3000) n)`
const LONG = `array_to_string(${many('md5(n::text)')}, '')`
const LARGE = {
  words: ['text', LONG],
  raw: ['bytea', `${LONG}::bytea`],
  doc: ['jsonb', `to_jsonb(${LONG})`],
  pairs: ['hstore', `hstore('a', ${LONG})`],
  texts: ['text[]', many('md5(n::text)')],
  ints: ['int[]', many('hashint4(n)')],
  longs: ['bigint[]', many('hashint4extended(n, 1)')],
  ids: ['uuid[]', many('md5(n::text)::uuid')],
  docs: ['jsonb[]', many('to_jsonb(md5(n::text))')],
}

const declared = (columns) => Object.entries(columns).map(([name, [type]]) => `${name} ${type}`)
const values = (columns) => Object.values(columns).map(([, sql]) => sql)

/** A transaction that has an id, which the creation of a slot waits for. */
async function begin(sql = 'select txid_current()') {
  const client = new pg.Client(postgres.url)
  await client.connect()
  await client.query(`begin; ${sql}`)
  const [{ xid }] = (await client.query('select txid_current() as xid')).rows
  const waiters = `select from pg_locks where transactionid::text = '${xid}' and not granted`
  return {
    awaited: () => eventually(async () => (await client.query(waiters)).rowCount > 0),
    commit: () => client.query('commit').then(() => client.end()),
  }
}

/** A new slot waits for two rounds of transactions. One that begins after the second is open in its snapshot. */
async function openDuringSnapshot(first, sql) {
  await first.awaited()
  const second = await begin()
  await first.commit()
  await second.awaited()
  const third = await begin(sql)
  await second.commit()
  return third
}

let postgres: PostgresServer
const events = []
afterAll(() => postgres?.stop())

beforeAll(async () => {
  const classPath = await classPathOf(join(import.meta.dirname, 'pom.xml'))
  postgres = await startPostgres({ settings: { wal_level: 'logical' } })
  await query(
    postgres.url,
    `create extension hstore;
    create table typed (id bigint primary key, ${declared(COLUMNS)});
    create publication dbz_publication for all tables;
    create table large (id int primary key, n int, ${declared(LARGE)});
    insert into typed values (${ID}, ${values(COLUMNS)})`,
  )
  const properties = `name=capture
    connector.class=io.debezium.connector.postgresql.PostgresConnector
    offset.storage=org.apache.kafka.connect.storage.MemoryOffsetBackingStore
    database.hostname=127.0.0.1
    database.port=${postgres.port}
    database.user=postgres
    database.dbname=postgres
    plugin.name=pgoutput
    topic.prefix=erp
    skipped.operations=none`
  const flags = [...FAST_START, '-cp', classPath, join(import.meta.dirname, 'Capture.java'), properties]
  const first = await begin()
  const engine = spawn(join(await javaHome(), 'bin/java'), flags)
  const closed = once(engine, 'close')
  let log = ''
  engine.stderr.on('data', (chunk) => {
    log += chunk
  })
  createInterface(engine.stdout).on('line', (line) => line.startsWith('{') && events.push(JSON.parse(line)))
  const seen = (count) =>
    Promise.race([
      eventually(() => events.length >= count, { timeoutMs: 120_000 }),
      closed.then(() => Promise.reject(new Error(`Debezium ended:\n${log}`))),
    ])
  try {
    const update = await openDuringSnapshot(first, 'update typed set five = five')
    await seen(1)
    await update.commit()
    for (const sql of [
      'delete from typed',
      `insert into large values (1, 1, ${values(LARGE)})`,
      'update large set n = 2',
      'update large set id = 2',
      'truncate large',
    ]) {
      await query(postgres.url, sql)
    }
    await seen(10)
  } finally {
    engine.kill('SIGKILL')
    await closed
  }
}, 600_000)

describe.each(['embedded', 'bare', 'avro'])('%s', (encoding) => {
  const options = encoding === 'avro' ? { over: avro(undefined, reach) } : {}
  const format = debezium(undefined, options)

  function payload(encodings) {
    const bytes = Buffer.from(encodings[encoding], 'base64')
    return encoding === 'avro' ? framed(registry.add('erp', encodings.avroSchema), bytes) : bytes
  }
  const change = (place) => read(format, payload(events[place].value))

  test('a snapshot, an update that began before it and a delete of one key have rising positions, and a tombstone follows', async () => {
    const changes = await Promise.all([0, 1, 2].map(change))
    expect(changes.map(({ op, row }) => [op, row.id])).toEqual([
      ['read', ID],
      ['update', ID],
      ['delete', ID],
    ])
    expect(changes.slice(1).map(({ position }, i) => position > changes[i].position)).toEqual([true, true])
    expect(changes[1].source.lsn).toBeLessThan(changes[0].source.lsn)
    expect(events[3].value).toEqual({})
    expect(await read(debeziumKey(undefined, options), payload(events[3].key))).toEqual({ id: ID })
  })

  if (encoding !== 'bare') {
    test.each([0, 1])('every column of event %i is exact', async (place) => {
      // The mapping to Avro puts a column's default in place of null before any byte is written.
      expect((await change(place)).row).toEqual(encoding === 'avro' ? { ...ROW, five: 5 } : ROW)
    })
  }

  test('large values that an update left alone are absent, whatever their type', async () => {
    expect(Object.keys((await change(4)).row)).toEqual(['id', 'n', ...Object.keys(LARGE)])
    expect((await change(5)).row).toStrictEqual({ id: 1, n: 2 })
  })

  test('a new key whose large values were not sent is a dead letter, and a truncate halts', async () => {
    await expect(change(8)).rejects.toMatchObject({ code: 'VALUE_UNAVAILABLE' })
    await expect(change(9)).rejects.toThrow(Halt)
  })
})
