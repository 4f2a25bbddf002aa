import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { Decimal, json } from '../../src/index.ts'
import { KafkaLog } from '../../src/kafka/log.ts'
import { requestReplay } from '../../src/postgres/ledger/letter-actions.ts'
import { changesAfter } from '../../src/postgres/ledger/schema.ts'
import { recordingLogger } from '../kafka/recording-logger.ts'
import { sharedBrokers } from '../support/shared-servers.ts'
import { application, record } from './application.ts'
import { insertRows, RELEASES, readFixture, schemaOf } from './released/fixture.ts'
import { testGoingOnFrom } from './released/going-on.ts'

// The rows that release 0.1 left after six records: a snapshot, the changelog after it, and two dead letters.
const STORED = readFileSync(new URL('fixtures/release-0.1.json', import.meta.url), 'utf8')

async function releasedApplication() {
  const [first] = changesAfter(0, [], '', [])
  const app = await application(`${first.sql}; ${first.record};
    create table totals (id text primary key, orders int, cents int); create table details (id text primary key, details text)`)
  const log = new KafkaLog({ brokers: sharedBrokers(), clientId: app.id }, recordingLogger().logger)
  const { cluster, id } = await log.describe(app.topic).finally(() => log.close())
  const names = { APPLICATION: app.id, TOPIC_NAME: app.topic, CLUSTER: cluster, TOPIC_ID: id }
  for (const [table, rows] of Object.entries(
    JSON.parse(STORED.replace(/\$([A-Z_]+)/g, (_, name) => names[name])),
  )) {
    await insertRows(app.database, `millrace.${table}`, rows)
  }
  await app.send(Array(6).fill(record('read before', { cents: 1 })))
  return app
}

test("release 0.1's plan, offsets, state and dead letters open whole", async () => {
  const app = await releasedApplication()
  const letters = [
    { offset: 3, code: 'ROW_REJECTED' },
    { offset: 5, value: Buffer.from('{'), headers: [{ key: 'h', value: Buffer.from('v') }] },
  ]
  expect(await app.deadLetters()).toMatchObject(letters)
  const lenient = {
    ...json(),
    decode: (bytes, start, end) => (end - start === 1 ? { cents: 9 } : json().decode(bytes, start, end)),
  }
  const define = (t) => {
    const grouped = t.stream(app.topic, { value: lenient }).groupByKey()
    const add = (total, { cents }) => ({ orders: total.orders + 1, cents: total.cents + cents })
    grouped
      .aggregate('totals', () => ({ orders: 0, cents: 0 }), add)
      .upsert('totals', { key: 'id', row: (total) => total })
    grouped.count('counts')
    grouped
      .aggregate(
        'details',
        () => ({}),
        (details) => details,
      )
      .filter(({ exact }) => exact instanceof Decimal)
      .upsert('details', {
        key: 'id',
        row: ({ note, big, exact, tags }) => ({ details: `${note} ${big} ${exact} ${+tags.get('a')}` }),
      })
  }
  await app.send(['ann', 'bob', 'cy'].map((key) => record(key, { cents: 100 })))
  await app.drain(define)
  await requestReplay(app.database, app.id, {})
  await app.drain(define)

  expect(await app.rows('select * from totals order by id')).toEqual([
    ['ann', 3, 106],
    ['bob', 3, 110],
    ['cy', 2, 113],
    ['dee', 1, 9],
  ])
  expect(await app.rows("select details from details where id = 'ann'")).toEqual([
    ['short 9223372036854775808 0.5 5'],
  ])
  expect(await app.deadLetters()).toMatchObject([
    { ...letters[0], obstacle: expect.stringContaining('earlier release') },
  ])
  expect(await app.rows('select revision from millrace.tasks')).toEqual([[1]])
})

test.each(RELEASES)('no migration of %s has been edited', (name) => {
  const released = readFixture(name).schema.slice(0, -1)
  expect(schemaOf([]).slice(0, released.length)).toEqual(released)
})

testGoingOnFrom(RELEASES.slice(-1))
