import { hostname } from 'node:os'
import { expect, test } from 'vitest'
import { HISTOGRAMS } from '../../src/admin/metrics/histograms.ts'
import { eventually } from '../support/eventually.ts'
import { freePort } from '../support/free-port.ts'
import { freshJob } from './fresh-job.ts'

const get = (port, path) =>
  fetch(`http://127.0.0.1:${port}${path}`, { headers: { authorization: 'Bearer sesame' } })
const json = async (port, path) => (await get(port, path)).json()

function sum(text, series) {
  const [name, label = ''] = series.split(' ')
  const lines = text
    .split('\n')
    .filter((line) => line.startsWith(`millrace_${name}{`) && line.includes(label))
  expect(lines, series).not.toEqual([])
  return lines.reduce((total, line) => total + Number(line.split(' ').at(-1)), 0)
}

test('one port counts for two workers, covers the group, and finds each key at its owner', async () => {
  // The counts hold only if no task moves once all are placed.
  const env = { MILLRACE_HTTP_TOKEN: 'sesame', MILLRACE_SESSION_TIMEOUT: '20m' }
  const job = await freshJob({ partitions: 4, keysPerPartition: 2, env })
  const [port, otherPort] = [await freePort(), await freePort()]
  const supervisor = job.start({}, ['--workers=2', `--port=${port}`])
  await supervisor.logged(/serving the dashboard/)
  expect((await get(port, '/healthz')).status).toBe(200)
  job.start({}, [`--port=${otherPort}`])
  job.start()
  const { workers } = await eventually(async () => {
    const view = await json(port, '/api/view')
    expect(view.workers.map(({ tasks }) => tasks.map(({ status }) => status))).toEqual(
      Array(4).fill(['running']),
    )
    expect((await get(port, '/readyz')).status).toBe(200)
    return view
  })
  expect(workers[0].name).toBe(`${hostname()}/0`)

  await job.traffic.send(() => 50)
  await job.caughtUp()
  const text = await eventually(async () => {
    const text = await (await get(port, '/metrics')).text()
    expect(sum(text, 'processing_records_total')).toBe(100)
    return text
  })
  expect(sum(text, 'worker_up')).toBe(2)
  expect(sum(text, 'processing_records_total worker="1"')).toBe(50)
  expect(sum(text, 'source_records_total')).toBe(100)
  expect(sum(text, 'source_lag_records')).toBe(0)
  expect(sum(text, 'sink_rows_total public.seen",outcome="written"')).toBe(100)
  expect(sum(text, 'state_cache_misses_total')).toBe(4)
  expect(sum(text, 'state_cache_hits_total')).toBeGreaterThan(0)
  for (const { name } of Object.values(HISTOGRAMS).filter(({ name }) => !name.includes('spool')))
    expect(sum(text, `${name.replace('millrace_', '')}_count`), name).toBeGreaterThan(0)

  const [store] = (await json(port, '/api/view')).stores
  const { entries } = await json(port, `/api/state?store=${store}`)
  expect(entries).toHaveLength(8)
  const origins = []
  for (const entry of entries) {
    const answer = await json(port, `/api/state?${new URLSearchParams({ store, key: entry.key })}`)
    expect(answer).toMatchObject({ entries: [entry], owner: expect.stringContaining(hostname()) })
    origins.push(answer.from)
  }
  // Its own disk, its sibling and the other port, and then the worker that has no port.
  expect(origins.sort().join(' ')).toBe('owner owner owner owner postgres postgres worker worker')
  expect((await json(port, `/api/state?store=${store}&key=absent`)).entries).toEqual([])
  expect((await get(port, '/api/state?store=none&key=a')).status).toBe(404)
  expect((await get(port, `/api/state?store=${store}&limit=many`)).status).toBe(400)
})

test('a worker that cannot reach Postgres is alive and not ready, and a second one on its port is refused', async () => {
  const job = await freshJob({ partitions: 1 })
  const port = await freePort()
  const env = { DATABASE_URL: `postgres://postgres@127.0.0.1:${await freePort()}/none` }
  await job.start(env, [`--port=${port}`]).logged(/is not available/)
  expect([(await get(port, '/healthz')).status, (await get(port, '/readyz')).status]).toEqual([200, 503])
  const second = await job.command(['run', `--port=${port}`], env)
  expect([second.code, second.stderr]).toEqual([1, expect.stringContaining('Choose another --port')])
})
