import { chownSync, copyFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, inject, test } from 'vitest'
import { Pool } from '../../src/postgres/pool.ts'
import { type Certificate, createCertificate } from '../support/certificate.ts'
import { eventually } from '../support/eventually.ts'
import { freshFolder } from '../support/millrace.ts'
import { type PostgresServer, startPostgres } from '../support/postgres-server.ts'
import { processTree } from '../support/process-tree.ts'
import { query } from '../support/query.ts'
import { freshJob } from './fresh-job.ts'

const ACCESS = `host all postgres 127.0.0.1/32 trust
hostssl all certified 127.0.0.1/32 cert
hostssl all worker 127.0.0.1/32 scram-sha-256
`
const END_SESSIONS = "select pg_terminate_backend(pid) from pg_stat_activity where usename = 'worker'"

let postgres: PostgresServer
const certificates: Record<string, Certificate> = {}

async function serve({ certFile, keyFile }: Certificate) {
  for (const [from, name] of [
    [certFile, 'server.crt'],
    [keyFile, 'server.key'],
  ]) {
    copyFileSync(from, join(postgres.dataDir, name))
    chownSync(join(postgres.dataDir, name), postgres.owner.uid ?? -1, postgres.owner.gid ?? -1)
  }
  await postgres.restart()
}

beforeAll(async () => {
  postgres = await startPostgres()
  for (const name of ['first', 'second', 'certified']) {
    certificates[name] = await createCertificate(postgres.dataDir, name)
  }
  certificates.elsewhere = await createCertificate(postgres.dataDir, 'elsewhere', 'DNS:localhost')
  await query(
    postgres.url,
    "create role worker superuser login password 'right-secret'; create role certified superuser login",
  )
  writeFileSync(join(postgres.dataDir, 'pg_hba.conf'), ACCESS)
  writeFileSync(join(postgres.dataDir, 'postgresql.auto.conf'), "ssl = on\nssl_ca_file = 'certified.crt'\n")
  await serve(certificates.first)
})

afterAll(() => postgres?.stop())

const secureJob = async () => freshJob({ databaseUrl: await postgres.createDatabase() })
const urlOf = (job, login: string, parameters: string) =>
  `${job.databaseUrl.replace('//postgres@', `//${login}@`)}?${parameters}`
const trusting = (name: string) => `sslmode=verify-full&sslrootcert=${certificates[name].certFile}`
const RIGHT = 'worker:right-secret'

test.each([
  ['sslmode=require', RIGHT, () => 'sslmode=require'],
  ['sslmode=verify-full', RIGHT, () => trusting('first')],
  [
    'a client certificate',
    'certified',
    () =>
      `${trusting('first')}&sslcert=${certificates.certified.certFile}&sslkey=${certificates.certified.keyFile}`,
  ],
])('a job runs with %s, and logs nothing but JSON', async (_, login, parameters) => {
  const job = await secureJob()
  await job.traffic.send(2000, 0)
  const outcome = await job.command(['run', '--until-caught-up'], {
    DATABASE_URL: urlOf(job, login, parameters()),
  })
  expect(outcome).toMatchObject({ code: 0, stderr: expect.stringMatching(/^(\{.*\}\n)+$/) })
  await job.finish()
})

test.each([
  [
    'a wrong password',
    'worker:wrong-secret',
    () => trusting('first'),
    /password authentication failed.*POSTGRES_LOGIN/,
  ],
  ['no password', 'worker', () => trusting('first'), /no password.*POSTGRES_LOGIN/],
  ['no TLS', RIGHT, () => '', /no encryption.*sslmode.*POSTGRES_LOGIN/],
  ['an unknown authority', RIGHT, () => 'sslmode=verify-full', /self-signed.*POSTGRES_TLS/],
  ['another authority', RIGHT, () => trusting('second'), /self-signed.*POSTGRES_TLS/],
  [
    'a missing file',
    RIGHT,
    () => 'sslmode=verify-full&sslrootcert=/no/such.pem',
    /such\.pem.*SETTING_INVALID/,
  ],
  ['verify-ca with no authority', RIGHT, () => 'sslmode=verify-ca', /sslrootcert.*SETTING_INVALID/],
  [
    'the key of another certificate',
    'certified',
    () =>
      `${trusting('first')}&sslcert=${certificates.certified.certFile}&sslkey=${certificates.second.keyFile}`,
    /key values mismatch.*POSTGRES_TLS/,
  ],
])('%s is named in one line', async (_, login, parameters, message) => {
  const job = await secureJob()
  const { code, stderr } = await job.command(['run'], { DATABASE_URL: urlOf(job, login, parameters()) })
  expect([code, ...stderr.trim().split('\n')]).toEqual([1, expect.stringMatching(message)])
  expect(stderr).not.toContain('-secret')
})

test('a login that cannot be finished leaves no connection open', async () => {
  const url = urlOf({ databaseUrl: postgres.url }, 'worker', trusting('first'))
  const pool = new Pool({ url }, 1)
  const before = processTree(postgres.pid).length
  for (let tries = 0; tries < 20; tries++) await expect(pool.query('select')).rejects.toThrow(/no password/)
  await eventually(() => expect(processTree(postgres.pid).length).toBeLessThan(before + 5), {
    timeoutMs: 10_000,
  })
})

test('TLS to a server that has none is named', async () => {
  const job = await secureJob()
  const outcome = await job.command(['run'], { DATABASE_URL: `${inject('postgresUrl')}?sslmode=require` })
  expect(outcome).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/does not support SSL.*POSTGRES_TLS/),
  })
})

test("a trusted certificate for another host's name is refused", async () => {
  await serve(certificates.elsewhere)
  const job = await secureJob()
  const env = { DATABASE_URL: urlOf(job, RIGHT, trusting('elsewhere')) }
  const outcome = await job.command(['run', '--until-caught-up'], env)
  await serve(certificates.first)
  expect(outcome).toMatchObject({ code: 1, stderr: expect.stringMatching(/does not match.*POSTGRES_TLS/) })
})

test('a rotated password and a rotated authority are taken up with no restart', async () => {
  const job = (await secureJob()).keepBusy()
  const [password, authority] = ['password', 'ca.pem'].map((name) => join(freshFolder(), name))
  writeFileSync(password, 'right-secret\n')
  copyFileSync(certificates.first.certFile, authority)
  const worker = job.start({
    DATABASE_URL: urlOf(job, 'worker', `sslmode=verify-full&sslrootcert=${authority}`),
    DATABASE_PASSWORD_FILE: password,
  })

  await job.strike(async () => {
    await job.query("alter role worker password 'next-secret'")
    await job.query(END_SESSIONS)
  })
  await worker.logged(/POSTGRES_LOGIN/)
  rmSync(password)
  await worker.logged(/SECRET_UNREADABLE/)
  writeFileSync(password, 'next-secret\n')

  await job.strike(() => serve(certificates.second))
  await worker.logged(/POSTGRES_TLS/)
  copyFileSync(certificates.second.certFile, authority)
  await job.finish()
  expect(worker.log()).not.toContain('-secret')
  const sessions = await job.query("select from pg_stat_activity where usename = 'worker'")
  expect(sessions.length).toBeLessThanOrEqual(3)
})
