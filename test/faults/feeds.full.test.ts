import { expect, onTestFinished, test } from 'vitest'
import { eventually } from '../support/eventually.ts'
import { startPostgres } from '../support/postgres-server.ts'
import { query } from '../support/query.ts'
import { freshDatabase } from '../support/shared-servers.ts'
import { feedsJob } from './feeds-job.ts'

const ROWS = 25_000

test('with two workers, every item arrives once through kill -9 in mid-file and mid-page', async () => {
  const url = await freshDatabase()
  const job = await feedsJob(url, { ftp: 500_000, sftp: 500_000 })
  const { api, servers } = job
  const workers = [job.start(), job.start()]
  await Promise.all(workers.map((worker) => worker.logged(/task claimed/)))
  const claim = (worker, feed) => worker.lines(new RegExp(`"feed:${feed}".*task claimed`)).at(-1)
  const killOwner = async (feed) => {
    workers.sort((a, b) => (claim(b, feed)?.time ?? 0) - (claim(a, feed)?.time ?? 0))
    await workers.shift().kill()
    workers.push(job.start())
  }

  // The API throttles, fails, breaks off and stalls, and then hangs in the middle of a page.
  const first = api.requests.length
  let throttled = 0
  let halves = 0
  api.count = 3000
  api.answer = (number, response, body) => {
    const step = number - first
    if (step === 2) throttled = number
    if (step === 2) return response.writeHead(429, { 'Retry-After': '1' }).end()
    if (step === 4) return response.writeHead(500).end()
    if (step === 6) return response.write(body.slice(0, 20), () => response.destroy()) || true
    if (step >= 10) response.write(body.slice(0, 20), () => halves++)
    return step === 8 || step >= 10
  }
  await eventually(() => halves > 0)
  expect(api.requests[throttled].at - api.requests[throttled - 1].at).toBeGreaterThanOrEqual(1000)
  expect(api.requests.at(-1).from).toBeGreaterThan(0)
  expect(api.requests.at(-1).from).toBeLessThan(api.count)
  await killOwner('api')
  api.answer = () => false

  // A server is frozen once part of its file is committed, so the file is surely unfinished at the kill.
  for (const [round, kind] of ['ftp', 'sftp'].entries()) {
    const { task } = await eventually(() => workers.map((each) => claim(each, kind)).find(Boolean) ?? false)
    const sql = `select (schedule->'feed'->>'items')::integer as items from millrace.tasks where stage || '-0' = $1`
    const committed = async () => (await query(url, sql, [task]))[0].items - round * ROWS
    job.drop(`${round}.csv`, ROWS)
    await eventually(async () => (await committed()) > 0)
    process.kill(servers[kind].daemon.pid, 'SIGSTOP')
    await killOwner(kind)
    expect(await committed()).toBeLessThan(ROWS)
    process.kill(servers[kind].daemon.pid, 'SIGCONT')
    await job.finish()
  }
})

test('with Postgres stopped, the API gets no further requests and no further file is claimed', async () => {
  const postgres = await startPostgres()
  onTestFinished(() => postgres.stop())
  const job = await feedsJob(await postgres.createDatabase(), { ftps: 0 })
  const { api, servers } = job
  const fetches = () => servers.ftps.daemon.log().match(/RETR /g).length
  const worker = job.start()
  job.drop('0.csv', 10)
  api.count = 1e9
  await eventually(async () => (await job.seen('ftps')) === 10 && (await job.seen('api')) > 0)

  await postgres.kill()
  const before = api.requests.length
  for (let n = 1; n < 30; n++) job.drop(`${n}.csv`, 10)
  await worker.logged(/the worker is paused/)
  // This is ten times as long as either feed rests.
  await new Promise((resolve) => setTimeout(resolve, 2000))
  // One request may have been on its way, after a commit that came just before.
  expect(api.requests.length).toBeLessThanOrEqual(before + 1)
  expect(fetches()).toBe(1)

  api.count = api.requests.at(-1).from + 1000
  await postgres.start()
  await job.finish()
  expect(await job.start('--until-caught-up').exited).toBe(0)
})
