import { expect, test } from 'vitest'
import { json, topology } from '../../src/index.ts'
import { describeTopology } from '../../src/plan/describe.ts'

test('a graph has every step once, and its edges cross repartitions and joins', () => {
  const graph = describeTopology(
    topology('shop', (t) => {
      const customers = t.table('customers', { value: json() })
      const joined = t.stream('orders', { value: json() }).join('with-customer', customers, (order) => order)
      joined.to('enriched', { value: json() })
      joined
        .groupBy('by-product', (order) => order.product)
        .count('counts')
        .upsert('product_counts', { key: 'product', row: (count) => ({ count }) })
    }),
  )
  expect(JSON.parse(JSON.stringify(graph))).toEqual(graph)
  const after = (name) =>
    graph.edges.filter(([from]) => graph.nodes[from].name === name).map(([, to]) => graph.nodes[to])
  const reached = (name) =>
    after(name).flatMap((node) => [node.name, ...(node.name ? reached(node.name) : [])])
  expect(graph.edges.flat().every((id) => graph.nodes[id] !== undefined)).toBe(true)
  expect(graph.stages).toHaveLength(2)
  expect(reached('by-product')).toEqual(['counts', 'product_counts'])
  expect(
    graph.nodes
      .filter(({ role }) => role !== 'step')
      .map(({ role, name }) => `${role} ${name}`)
      .sort(),
  ).toEqual([
    'output enriched',
    'repartition by-product',
    'sink product_counts',
    'source customers',
    'source orders',
  ])
})
