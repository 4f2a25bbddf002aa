import { deepStrictEqual, strictEqual } from 'node:assert'
import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { type TestDriver, testDriver } from 'millrace/testing'
import { Random } from '../../test/simulation/world/random.ts'
import { freshFolder } from '../../test/support/millrace.ts'
import totals from '../../topologies/customer-totals.ts'
import { order } from '../inputs/payloads.ts'
import { TOTALS } from '../jobs/totals.ts'
import { sum } from '../statistics.ts'
import { command } from './command.ts'
import { secondsOf, type Timing } from './timing.ts'

const CENTS = 250
/** Of the records that are sent as a list, this share is also sent one by one. */
const SINGLY = 0.05

/** Each customer has ten, so that state grows with the input. */
function orders(count: number): { key: string; value: object }[] {
  const random = new Random(1)
  return Array.from({ length: count }, (_, i) => ({
    key: `customer-${i % (count / 10)}`,
    value: order(CENTS, random),
  }))
}

export const dev: Timing = async (records) => {
  const file = join(freshFolder(), 'orders.jsonl')
  await writeFile(
    file,
    orders(records)
      .map(({ key, value }) => JSON.stringify({ key, ...value }))
      .join('\n'),
  )
  const sql = 'select sum(cents)::int as cents from customer_totals'
  const args = ['dev', TOTALS.module, '--input', `orders=${file}`, '--key', 'key', '--query', sql]
  return {
    dev: await secondsOf(async () => deepStrictEqual(await command(args), [{ cents: CENTS * records }])),
  }
}

export const driver: Timing = async (records) => {
  const [list, singles] = [orders(records), orders(records * SINGLY)]
  return {
    'test driver, one list': await drive(list.length, (driver) => driver.send('orders', list)),
    'test driver, a twentieth of them one by one': await drive(singles.length, async (driver) => {
      for (const record of singles) await driver.send('orders', record)
    }),
  }
}

function drive(records: number, send: (driver: TestDriver) => Promise<void>): Promise<number> {
  return secondsOf(async () => {
    await using driver = await testDriver(totals, { partitions: 8 })
    await send(driver)
    strictEqual(
      sum(driver.rows<{ cents: number }>('customer_totals').map(({ cents }) => cents)),
      CENTS * records,
    )
  })
}
