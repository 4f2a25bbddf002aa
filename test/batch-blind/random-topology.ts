import { placeOf } from '../../src/dsl/place.ts'
import { json, type Topology, topology } from '../../src/index.ts'
import type { TestDriver } from '../../src/testing/index.ts'
import { Random } from '../simulation/world/random.ts'
import { type Node, type Operator, Site } from './site.ts'

export const OPERATORS: Record<string, Operator> = Object.assign(
  {},
  ...Object.values(import.meta.glob('./operators/*.ts', { eager: true })),
)

const STREAM_TOPICS = ['a', 'b']
const TABLE_TOPIC = 'c'

export interface RandomTopology {
  topology: Topology
  topics: string[]
  partitions: number
  /** By `<operator>-<number>`: each gives what P4 promises of that operator's results. */
  readers: Map<string, (driver: TestDriver) => unknown[]>
}

/** A few operators on top of each other, with a sink after each. */
export function randomTopology(seed: number): RandomTopology {
  const random = new Random(seed)
  const partitions = random.pick([1, 2, 3, 4])
  const topics = [...STREAM_TOPICS, TABLE_TOPIC].filter((_, index) => index === 0 || random.chance(0.5))
  const readers: RandomTopology['readers'] = new Map()
  const built = topology('random', (t) => {
    const options = { value: json<number>() }
    const nodes: Node[] = topics.map((topic) => ({
      isExact: true,
      isDirect: true,
      ...(topic === TABLE_TOPIC ? { table: t.table(topic, options) } : { stream: t.stream(topic, options) }),
    }))
    for (let left = random.integer(3, 9); left > 0; left--) {
      const [kind, operator] = random.pick(Object.entries(OPERATORS))
      const made = operator(new Site(t, `${kind}-${nodes.length}`, random, nodes, partitions)) ?? []
      for (const node of [made].flat()) {
        const name = `${kind}-${nodes.length}`
        nodes.push(node)
        readers.set(name, observe(node, name, random))
      }
    }
  })
  return { topology: built, topics, partitions, readers }
}

function observe(node: Node, name: string, random: Random): (driver: TestDriver) => unknown[] {
  if ('table' in node && (!node.isExact || random.chance(0.5))) {
    node.table.upsert(name, { key: 'key', row: (value) => ({ value }) })
    return (driver) => driver.rows(name)
  }
  const stream = 'table' in node ? node.table.toStream() : node.stream
  const isTopic = random.chance(0.3)
  if (isTopic) stream.to(name, { value: json() })
  else stream.insert(name, { row: (value, key, { time }) => ({ key, value, time }) })
  const isOrderedByKey = node.isExact && !placeOf(stream).traits.keys.areScattered
  return (driver) => {
    const records = isTopic ? driver.output(name) : driver.rows(name)
    if (isOrderedByKey) records.sort((a, b) => a.key.localeCompare(b.key))
    const lines = records.map(({ key, value, time }) => `${key} = ${value} at ${time}`)
    return isOrderedByKey ? lines : lines.sort()
  }
}
