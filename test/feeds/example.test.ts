import { once } from 'node:events'
import { readdirSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { afterAll, expect, onTestFinished, test } from 'vitest'
import { PASSWORD, startFileServer } from '../support/file-server.ts'
import { endCommands, millrace } from '../support/millrace.ts'

afterAll(endCommands)

const order = (id, sku, quantity, day) => ({ id, sku, quantity, updatedAt: `2026-04-${day}T10:00:00Z` })
const PAGES = {
  '': { orders: [order('a', '007', 1, 10), order('b', '008', 2, 10)], next: 'two' },
  two: { orders: [order('a', '007', 3, 12), order('a', '007', 9, 11), order('c', '009', 1, 12)], next: null },
}

test('under dev, the example joins files from FTP with a paged API, and leaves the files alone', async () => {
  const { folder, place, daemon } = await startFileServer('ftp')
  onTestFinished(() => daemon.kill())
  const header = '\ufeffLagerbestand\r\n\r\nSKU;On hand;Unit price;Counted at\r\n'
  writeFileSync(
    join(folder, '1.csv'),
    `${header}007;5;0,10;13.04.2026 23:00\r\n008;1.200;1.234,56;13.04.2026 23:00\r\n`,
  )
  writeFileSync(
    join(folder, '2.csv'),
    `${header}007;99;0,20;12.04.2026 23:00\r\n009;none;1;12.04.2026 23:00\r\n`,
  )
  const api = createServer((request, response) => {
    response.end(JSON.stringify(PAGES[new URL(request.url, 'http://shop').searchParams.get('after')]))
  })
  await once(api.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => api.close().closeAllConnections())

  const env = {
    ORDERS_URL: `http://127.0.0.1:${api.address().port}`,
    STOCK_FROM: place.from,
    STOCK_PASSWORD: PASSWORD,
  }
  const query = 'select order_id, quantity, on_hand, value from order_stock order by 1'
  const { code, stdout, stderr } = await millrace(['dev', 'topologies/order-stock.ts', '--query', query], {
    env,
  })
  expect(stderr).toContain(
    '1 dead letter at read file, for feed:stock: 2.csv, line 5: "none" in column "onHand"',
  )
  expect(code).toBe(0)
  expect(stdout.trimEnd().split('\n')).toEqual([
    '{"order_id":"a","quantity":3,"on_hand":5,"value":0.3}',
    '{"order_id":"b","quantity":2,"on_hand":1200,"value":2469.12}',
    '{"order_id":"c","quantity":1,"on_hand":null,"value":null}',
  ])
  expect(readdirSync(folder)).toEqual(['1.csv', '2.csv'])
})
