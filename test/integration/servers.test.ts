import { expect, onTestFinished, test } from 'vitest'
import { runJava } from '../support/java.ts'
import { startPostgres } from '../support/postgres-server.ts'
import { query } from '../support/query.ts'
import { freshDatabase, freshTopic, sharedBrokers } from '../support/shared-servers.ts'

test("Kafka's own tools see a fresh topic on the shared broker", async () => {
  const topic = await freshTopic({ partitions: 2 })
  const args = ['--bootstrap-server', sharedBrokers().join(), '--topic', topic]
  expect(await runJava('org.apache.kafka.tools.GetOffsetShell', args)).toBe(`${topic}:0:0\n${topic}:1:0\n`)
})

test('fresh databases share no tables', async () => {
  await query(await freshDatabase(), 'create table mine ()')
  expect(await query(await freshDatabase(), "select to_regclass('mine') as found")).toEqual([{ found: null }])
})

test('a killed Postgres recovers its commits from the write-ahead log', async () => {
  const postgres = await startPostgres()
  onTestFinished(() => postgres.stop())
  await query(postgres.url, 'create table kept as select 1 as n')
  await postgres.kill()
  await expect(query(postgres.url, 'select')).rejects.toThrow('ECONNREFUSED')
  await postgres.restart()
  expect(await query(postgres.url, 'table kept')).toEqual([{ n: 1 }])
  expect(postgres.log()).toContain('automatic recovery in progress')
})
