import pg from 'pg'
import { UUID } from '../src/postgres/columns/uuid.ts'
import { encodeArray, int64Wire, TEXT_WIRE, writeElement } from '../src/postgres/columns/wire.ts'
import { CopyQuery } from '../src/postgres/copy-query.ts'

export type OrderRow = [id: string, customer: string, status: string, cents: number, version: number]

/** Makes one transaction's work. That is done before the clock starts, so the loop measures Postgres alone. */
export type Loop = (rows: OrderRow[]) => (client: pg.Client) => Promise<unknown>

const INT8 = int64Wire('int8', 20)
const WIRES = [UUID.wire, TEXT_WIRE, TEXT_WIRE, INT8, INT8]
const STATEMENT_ROWS = 10_000

const INSERT = `insert into orders as stored
  select ${WIRES.map((wire, index) => `unnest($${index + 1}::${wire.name}[])`).join(', ')}`
const UPSERT = `${INSERT} on conflict (id) do update
  set customer = excluded.customer, status = excluded.status, cents = excluded.cents, version = excluded.version
  where stored.version < excluded.version`

/** The fastest ways that are known to write these rows. An append keeps their order. */
export const LOOPS: Record<'upsert' | 'append', Record<string, Loop>> = {
  upsert: {
    'sorted arrays': (rows) =>
      arrays(
        UPSERT,
        rows.toSorted(([a], [b]) => (a < b ? -1 : 1)),
      ),
  },
  append: { arrays: (rows) => arrays(INSERT, rows), 'binary COPY': binaryCopy },
}

/** Rows a second, in transactions of `size` rows. */
export async function runLoop(url: string, loop: Loop, rows: OrderRow[], size: number): Promise<number> {
  const transactions = slices(rows, size).map(loop)
  const client = new pg.Client(url)
  await client.connect()
  await client.query('truncate orders')
  await client.query('checkpoint')
  const start = performance.now()
  for (const write of transactions) {
    await client.query('begin')
    await write(client)
    await client.query('commit')
  }
  const seconds = (performance.now() - start) / 1000
  await client.end()
  return rows.length / seconds
}

function arrays(text: string, rows: OrderRow[]): ReturnType<Loop> {
  const statements = slices(rows, STATEMENT_ROWS).map((some) =>
    WIRES.map((wire, index) => encodeArray(wire, some, index)),
  )
  return async (client) => {
    for (const values of statements) await client.query({ name: 'write', text, values })
  }
}

function binaryCopy(rows: OrderRow[]): ReturnType<Loop> {
  const chunks = slices(rows, 1000).map((some) => {
    const bytes = Buffer.alloc(128 * some.length)
    const view = new DataView(bytes.buffer)
    let at = 0
    for (const row of some) {
      at = bytes.writeInt16BE(WIRES.length, at)
      for (const [index, wire] of WIRES.entries()) at = writeElement(wire, row[index]!, bytes, view, at)
    }
    return bytes.subarray(0, at)
  })
  const header = Buffer.concat([Buffer.from('PGCOPY\n\xff\r\n', 'latin1'), Buffer.alloc(9)])
  const data = [header, ...chunks, Buffer.of(0xff, 0xff)]
  return (client) => CopyQuery.run(client, 'copy orders from stdin (format binary)', data)
}

function slices<Item>(items: Item[], size: number): Item[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, n) =>
    items.slice(n * size, (n + 1) * size),
  )
}
