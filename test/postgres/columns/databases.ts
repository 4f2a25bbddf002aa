import { PGlite } from '@electric-sql/pglite'
import pg from 'pg'
import { afterAll, beforeAll, describe } from 'vitest'
import { freshDatabase } from '../../support/shared-servers.ts'

async function openPostgres() {
  const client = new pg.Client(await freshDatabase())
  await client.connect()
  return { query: (text, values) => client.query(text, values), close: () => client.end() }
}

async function openPglite() {
  const database = await PGlite.create()
  // By default PGlite turns every parameter into text, which would spoil the binary arrays.
  const serializers = new Proxy(
    {},
    { get: () => (value) => (Buffer.isBuffer(value) ? value : String(value)) },
  )
  return {
    query: (text, values) => database.query(text, values, { serializers }),
    close: () => database.close(),
  }
}

/** Declares the same tests for Postgres and for PGlite. `sql` works once the tests run. */
export function onEachDatabase(declare) {
  describe.each([
    ['Postgres', openPostgres],
    ['PGlite', openPglite],
  ])('on %s', (_name, open) => {
    let database: Awaited<ReturnType<typeof open>>
    beforeAll(async () => {
      database = await open()
    })
    afterAll(() => database.close())
    declare({ query: (text, values) => database.query(text, values) })
  })
}
