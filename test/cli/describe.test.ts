import { expect, test } from 'vitest'
import { mermaidOf, textOf } from '../../src/cli/control/describe.ts'
import { json, topology } from '../../src/index.ts'
import { describeTopology } from '../../src/plan/describe.ts'

const graph = describeTopology(
  topology('shop', (t) => {
    const orders = t.stream('orders', { value: json() })
    orders
      .groupByKey()
      .count('n')
      .upsert('"<b>"', { key: 'id', row: (n) => ({ n }) })
    orders.to('copies', { value: json() })
  }),
)

test('text shows where records branch, and which steps have state', () => {
  expect(textOf(graph).split('\n')).toEqual([
    'topology shop',
    'stage orders',
    '   1  stream orders -> 2, 4',
    '   2  count n [state: n] -> 3',
    '   3  upsert "<b>"',
    '   4  to copies',
  ])
})

test('a name stays text in Mermaid', () => {
  expect(mermaidOf(graph)).toContain('n2[("upsert #34;#60;b#62;#34;")]')
  expect(mermaidOf(graph)).toContain('n0 --> n3')
})
