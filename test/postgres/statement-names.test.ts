import { expect, onTestFinished, test } from 'vitest'
import { Connection } from '../../src/postgres/connection.ts'
import { freshDatabase } from '../support/shared-servers.ts'

const TEXT = 'select $1::int as n'

async function connect() {
  const connection = await Connection.open({ url: await freshDatabase() })
  onTestFinished(() => connection.close())
  const ask = async (text = TEXT) => (await connection.query(text, [7], true)).rows[0].n
  const kept = async () => (await connection.query('select statement from pg_prepared_statements')).rows
  await ask()
  return { connection, ask, kept }
}

test('a connection with its own backend keeps only the plans that it is told to, and 64 at most', async () => {
  const { connection, ask, kept } = await connect()
  await connection.query('select $1::int', [1])
  expect(await ask()).toBe(7)
  expect(await kept()).toEqual([{ statement: TEXT }])
  for (let i = 0; i < 70; i++) expect(await ask(`select $1::int + ${i} as n`)).toBe(7 + i)
  expect(await kept()).toHaveLength(64)
})

test('a statement that was first sent in a failed transaction works in the next', async () => {
  const { connection, ask } = await connect()
  await connection.query('begin')
  const answers = await Promise.allSettled([connection.query('select 1 / 0'), ask()])
  expect(answers.map(({ reason }) => reason.code)).toEqual(['22012', '25P02'])
  await connection.query('rollback')
  expect(await ask()).toBe(7)
})

test('once the server has lost a statement, the next try does without it', async () => {
  const { connection, ask, kept } = await connect()
  await ask()
  await connection.query('deallocate all')
  await expect(ask()).rejects.toMatchObject({ code: '26000' })
  expect(await ask()).toBe(7)
  expect(await kept()).toEqual([])
})
