import { expect, test } from 'vitest'
import { bytes, json, topology } from '../../src/index.ts'
import { splitStages } from '../../src/plan/stages.ts'

const read = (t, topic) => t.stream(topic, { value: json() })
const count = (t, topic, name) => read(t, topic).groupByKey().count(name)

test('each source is a stage, with the stores and sinks of all its branches', () => {
  const graph = topology('shop', (t) => {
    const orders = t.stream('orders', { key: bytes(), value: json() })
    orders.groupByKey().count('counts').toStream().groupByKey().aggregate('sums', Number, Number)
    orders.insert('log', { row: Object })
    read(t, 'notes').upsert('notes', { key: 'id', row: Object })
  })
  expect(splitStages(graph)).toMatchObject([
    {
      stores: [
        { name: 'counts', kind: 'count', keyFormat: 'bytes' },
        { name: 'sums', kind: 'aggregate', keyFormat: 'bytes' },
      ],
      sinks: [{ table: 'log' }],
    },
    { stores: [], sinks: [{ table: 'notes' }] },
  ])
})

test.each([
  ['shop reads nothing', () => {}],
  ['a is read twice', (t) => [read(t, 'a'), read(t, 'a')]],
  ['the name n is used twice', (t) => [count(t, 'a', 'n'), count(t, 'b', 'n')]],
  ['the name n is used twice', (t) => [count(t, 'a', 'n'), t.retire('n')]],
])('refuses: %s', (message, define) => {
  expect(() => splitStages(topology('shop', define))).toThrow(message)
})
