import pg from 'pg'
import { expect, onTestFinished, test } from 'vitest'
import { startPostgresProxy } from '../support/postgres-proxy.ts'
import { query } from '../support/query.ts'
import { freshDatabase } from '../support/shared-servers.ts'

async function proxied() {
  const url = await freshDatabase()
  await query(url, 'create table notes (body text)')
  const proxy = await startPostgresProxy(url)
  onTestFinished(() => proxy.stop())
  const client = new pg.Client(proxy.url).on('error', () => {})
  await client.connect()
  const write = async (body: string) => {
    await client.query('begin')
    await client.query({ name: 'write', text: 'insert into notes values ($1)', values: [body] })
    await client.query('commit')
  }
  const lengths = async () => (await query(url, 'select length(body) from notes')).map((row) => row.length)
  return { proxy, client, write, lengths }
}

test('a held COMMIT takes effect only when released', async () => {
  const { proxy, client, write, lengths } = await proxied()
  await write('commit')
  const holding = proxy.holdNextCommit({ matching: /insert into notes/ })
  await client.query('begin; select; commit')
  const writing = write('x'.repeat(3_000_000))
  const held = await holding
  expect(await lengths()).toEqual([6])
  held.release()
  await writing
  expect(await lengths()).toEqual([6, 3_000_000])
})

test('a held COMMIT that is cut rolls back', async () => {
  const { proxy, write, lengths } = await proxied()
  void proxy.holdNextCommit().then((held) => held.cut())
  await expect(write('a')).rejects.toThrow('Connection terminated')
  expect(await lengths()).toEqual([])
})

test('a COMMIT whose reply is dropped fails for the client and holds on the server', async () => {
  const { proxy, write, lengths } = await proxied()
  const dropped = proxy.dropNextCommitReply()
  await expect(write('a')).rejects.toThrow('Connection terminated')
  await dropped
  expect(await lengths()).toEqual([1])
})

test('a refusing proxy cuts old and new links until it accepts again', async () => {
  const { proxy, write } = await proxied()
  proxy.refuse()
  await expect(write('a')).rejects.toThrow(/terminated|ECONNRESET/)
  await expect(query(proxy.url, 'select')).rejects.toThrow(/terminated|ECONNRESET/)
  proxy.accept()
  expect(await query(proxy.url, 'select 1 as n')).toEqual([{ n: 1 }])
})
