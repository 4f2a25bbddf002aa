import { afterEach, expect, test } from 'vitest'
import { endCommands, millrace } from '../support/millrace.ts'
import { moduleOf, project } from './project.ts'

afterEach(endCommands)

function dev(...flags) {
  const cwd = project({
    'app.ts': `import { tumbling } from 'millrace'\n${moduleOf(`
      t.setup('create table sizes (size text primary key, shops bigint)')
      const counts = t.stream('orders', { value: json() }).groupBy('by-shop', (order) => order.shop).count('orders')
      counts.toStream().to('shop-orders', { value: json() })
      counts.groupBy('by-size', String).count('shops').upsert('sizes', { key: 'size', row: (shops) => ({ shops }) })
      const daily = counts.toStream().groupBy('by-nothing', () => 'all').windowedBy(tumbling('1d')).count('daily')
      daily.finals().toStream().selectKey((_, { key }) => key).to('days', { value: json() })`)}`,
    'orders.jsonl': Array.from({ length: 25 }, (_, index) => `{"shop":"s${index % 2}"}\n`).join(''),
  })
  return millrace(['dev', 'app.ts', '--input', 'orders=orders.jsonl', ...flags], { cwd })
}

test('records go through repartitions, windows close, and output topics are shown after the tables', async () => {
  const { code, stdout } = await dev()
  expect(code).toBe(0)
  expect(stdout).toMatch(/│ +11 │ +0 │\n│ +12 │ +1 │\n│ +13 │ +1 │/)
  expect(stdout).toMatch(/topic shop-orders: 25 records, of which these are the first 20.*│ s1 +│ +10 │/s)
  expect(stdout).toMatch(/topic days: 1 record\n.*│ all +│ +25 │/s)
})

test('--output prints all of one topic', async () => {
  const { stdout } = await dev('--output', 'shop-orders')
  const records = stdout.trimEnd().split('\n').map(JSON.parse)
  expect(records).toHaveLength(25)
  expect(records.at(-1)).toEqual({ key: 's0', value: 13, time: expect.any(Number) })
})

test('--output refuses a topic that is not written', async () => {
  const { code, stderr } = await dev('--output', 'orders')
  expect(code).toBe(1)
  expect(stderr).toContain('must be a topic that the topology writes: shop-orders, days')
})

test('time runs out for the readers of a topic only after it has for its writers', async () => {
  const cwd = project({
    'app.ts': `import { tumbling } from 'millrace'\n${moduleOf(`
      const sums = (stream, name, size) => stream.groupByKey().windowedBy(tumbling(size))
        .reduce(name, (sum, n) => sum + n).finals().toStream().selectKey((_, { key }) => key)
      const orders = t.stream('orders', { value: json(), time: ({ at }) => at }).mapValues(() => 1)
      sums(orders, 'by-minute', '1m').to('minutes', { value: json() })
      sums(t.stream('minutes', { value: json() }), 'by-hour', '1h').to('hours', { value: json() })`)}`,
    'orders.jsonl': [0, 1_200_000, 1_200_001].map((at) => `{"shop":"s","at":${at}}\n`).join(''),
  })
  const flags = ['--input', 'orders=orders.jsonl', '--key', 'shop', '--output', 'hours']
  const { stdout } = await millrace(['dev', 'app.ts', ...flags], { cwd })
  expect(stdout.trimEnd().split('\n').map(JSON.parse)).toMatchObject([{ key: 's', value: 3 }])
})
