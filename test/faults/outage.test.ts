import { rmSync } from 'node:fs'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { eventually } from '../support/eventually.ts'
import { runJava } from '../support/java.ts'
import { type KafkaServer, startKafka } from '../support/kafka-server.ts'
import { type PostgresServer, startPostgres } from '../support/postgres-server.ts'
import { freshJob } from './fresh-job.ts'
import { spread } from './owners.ts'

let kafka: KafkaServer
let postgres: PostgresServer

beforeAll(async () => {
  ;[kafka, postgres] = await Promise.all([startKafka(), startPostgres()])
})

afterAll(() => Promise.all([kafka?.stop(), postgres?.stop()]))

const ownJob = async (partitions: number) =>
  freshJob({ brokers: kafka.brokers, databaseUrl: await postgres.createDatabase(), partitions })
const kafkaAway = () => new RegExp(`Kafka at ${kafka.brokers[0]} cannot be reached`)
const postgresAway = () => new RegExp(`Postgres at 127.0.0.1:${postgres.port} is not available`)

test('a worker names each server that is away, at its start or later, and SIGTERM still exits 0', async () => {
  const job = (await ownJob(2)).keepBusy()
  const [first, second] = [job.start({ MILLRACE_SHUTDOWN_TIMEOUT: '2s' }), job.start()]
  await spread([first, second], [1, 1])

  await job.strike(() => postgres.kill())
  await first.logged(postgresAway())
  expect(await first.stop()).toBe(0)
  await kafka.nodes[0].kill()
  const [patient, impatient] = [job.start(), job.start()]
  for (const worker of [second, patient, impatient]) await worker.logged(kafkaAway())
  expect(await Promise.all([second.stop(), impatient.stop()])).toEqual([0, 0])

  await kafka.nodes[0].start()
  await patient.logged(postgresAway())
  await postgres.start()
  await job.finish()
})

test('three workers stay exact through a crash, a freeze, a lost folder and the loss of each server', async () => {
  const job = (await ownJob(6)).keepBusy()
  const [killed, frozen, bereft] = [job.start(), job.start(), job.start()]
  await spread([killed, frozen, bereft], [2, 2, 2])

  await job.strike(() => killed.kill())
  await spread([killed, frozen, bereft], [0, 3, 3])
  const restarted = job.restart(killed)
  const workers = [restarted, frozen, bereft]
  await spread(workers, [2, 2, 2])

  await job.strike(() => rmSync(bereft.stateDir, { recursive: true }))
  await job.strike(() => frozen.signal('SIGSTOP'))
  await spread(workers, [3, 0, 3])
  await job.strike(() => frozen.signal('SIGCONT'))
  await spread(workers, [2, 2, 2])
  await bereft.logged(/the state folder was deleted/)

  await job.strike(() => postgres.kill())
  await Promise.all(workers.map((worker) => worker.logged(postgresAway())))
  await postgres.start()
  await job.strike(() => kafka.nodes[0].restart())
  await job.progress()
  await job.finish()

  const tool = 'org.apache.kafka.tools.consumer.group.ConsumerGroupCommand'
  await eventually(async () => {
    const table = await runJava(tool, [
      '--bootstrap-server',
      kafka.brokers[0],
      '--describe',
      '--group',
      job.application,
    ])
    const [header, ...rows] = table
      .trim()
      .split('\n')
      .map((line) => line.split(/\s+/))
    const column = (name: string) => rows.map((row) => row[header.indexOf(name)])
    expect(column('LAG')).toEqual(Array(6).fill('0'))
    expect(new Set(column('CONSUMER-ID')).size).toBe(3)
  })
  expect(await Promise.all(workers.map((worker) => worker.stop()))).toEqual([0, 0, 0])
})
