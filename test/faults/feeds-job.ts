import { once } from 'node:events'
import { readdirSync, renameSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { expect, onTestFinished } from 'vitest'
import { eventually } from '../support/eventually.ts'
import { PASSWORD, startFileServer } from '../support/file-server.ts'
import { endCommands, WorkerProcess } from '../support/millrace.ts'
import { query } from '../support/query.ts'
import { readTopic } from '../support/read-topic.ts'
import { sharedBrokers } from '../support/shared-servers.ts'
import { uniqueName } from '../support/unique-name.ts'

const TOPOLOGY = join(import.meta.dirname, '../support/topologies/feeds.ts')

/** An API with `api.count` items. `api.answer` may spoil a request, by its number, and gives true if it has. */
async function startApi() {
  const api = { url: '', count: 0, requests: [], answer: (_number, _response, _body) => false }
  const server = createServer((request, response) => {
    const asked = new URL(request.url, api.url).searchParams
    const [from, size, pid] = ['from', 'size', 'pid'].map((name) => Number(asked.get(name)))
    const items = Array.from({ length: Math.min(size, api.count - from) }, (_, i) => ({ n: from + i }))
    const body = JSON.stringify(items)
    if (!api.answer(api.requests.push({ from, pid, at: Date.now() }), response, body)) response.end(body)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  api.url = `http://127.0.0.1:${server.address().port}/`
  return api
}

/** The feeds topology on an API and on file servers of these kinds, each of which sends so many bytes a second. */
export async function feedsJob(databaseUrl: string, rates: Record<string, number>) {
  const application = uniqueName()
  const api = await startApi()
  const started = Object.entries(rates).map(async ([kind, rate]) => [kind, await startFileServer(kind, rate)])
  const servers = Object.fromEntries(await Promise.all(started))
  const places = Object.entries(servers).map(([kind, { place }]) => [kind, place])
  const env = {
    APPLICATION: application,
    API: api.url,
    PLACES: JSON.stringify(Object.fromEntries(places)),
    KAFKA_BROKERS: sharedBrokers().join(),
    DATABASE_URL: databaseUrl,
    MILLRACE_SESSION_TIMEOUT: '3s',
  }
  const workers: WorkerProcess[] = []
  let dropped = 0
  onTestFinished(async ({ task }) => {
    await Promise.all(Object.values(servers).map(({ daemon }) => daemon.kill()))
    if (task.result?.state === 'fail') for (const worker of workers) console.error(worker.log().slice(-6000))
    await endCommands()
  })

  const seen = async (feed) =>
    (await query(databaseUrl, `select count(*)::integer as count from seen where feed = '${feed}'`))[0].count

  return {
    api,
    servers,
    seen,
    start(...flags) {
      workers.push(new WorkerProcess([TOPOLOGY, ...flags], { env }))
      return workers.at(-1)
    },
    /** Puts a file of the next rows on each server. */
    drop(name, rows) {
      const lines = Array.from({ length: rows }, (_, i) => `${dropped + i},"${'x'.repeat(90)}"\n`)
      for (const { folder } of Object.values(servers)) {
        writeFileSync(join(folder, `${name}.part`), `n,note\n${lines.join('')}`)
        renameSync(join(folder, `${name}.part`), join(folder, name))
      }
      dropped += rows
    },
    /** Waits for the end, and checks that each topic has each item once, in order. */
    async finish() {
      for (const { folder } of Object.values(servers)) {
        await eventually(() => expect(readdirSync(folder)).toEqual(['done']), { timeoutMs: 120_000 })
      }
      for (const [feed, count] of [
        ['api', api.count],
        ...Object.keys(servers).map((kind) => [kind, dropped]),
      ]) {
        await eventually(async () => expect(await seen(feed)).toBe(count))
        const [values] = await readTopic(sharedBrokers(), `${application}-${feed}`)
        expect(values.length).toBe(count)
        expect(values.findIndex((value, n) => JSON.parse(value).n !== n)).toBe(-1)
      }
      expect(await query(databaseUrl, 'select reason from millrace.dead_letters')).toEqual([])
      for (const worker of workers) expect(worker.log()).not.toContain(PASSWORD)
    },
  }
}
