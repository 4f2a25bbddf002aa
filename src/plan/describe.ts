import type { Node, Topology } from '../dsl/graph.ts'
import { targetOf } from '../dsl/sinks.ts'
import type { Step } from '../dsl/step.ts'
import { type Stage, splitStages, stepsAfter } from './stages.ts'

export interface GraphNode {
  /** Its place in `nodes`. */
  id: number
  role: 'source' | 'step' | 'repartition' | 'sink' | 'output'
  /** `stream` or `table` for a source, and else the kind of step. */
  kind: string
  /** The topic, the table or the step's name. A stateless step has none. */
  name: string | null
  /** The name of its stage. A repartition is in the stage that reads it. */
  stage: string
  /** The topic that it reads or writes. */
  topic: string | null
  stores: string[]
}

/** A topology as plain data with no callbacks. Records flow along each edge from the first node to the second. */
export interface Graph {
  id: string
  stages: string[]
  nodes: GraphNode[]
  edges: [from: number, to: number][]
}

/** Needs no server. Throws for a topology that cannot run. */
export function describeTopology(topology: Topology): Graph {
  const stages = splitStages(topology)
  const nodes: GraphNode[] = []
  const ids = new Map<object, number>()
  const add = (part: object, node: Omit<GraphNode, 'id'>): void => {
    ids.set(part, nodes.push({ id: nodes.length, ...node }) - 1)
  }
  const lists: [part: object, next: Step[]][] = []
  for (const stage of stages) {
    for (const { topic, source, repartition, isTable, next } of stage.inputs) {
      const common = { stage: stage.name, topic, stores: [] }
      if (repartition)
        add(repartition, { role: 'repartition', kind: 'repartition', name: repartition.name, ...common })
      else add(source!, { role: 'source', kind: isTable ? 'table' : 'stream', name: topic, ...common })
      lists.push([(repartition ?? source)!, next])
    }
    for (const step of stage.steps) {
      if (step.kind === 'port' || step.kind === 'repartition') continue
      add(step, nodeOf(step, stage))
      lists.push([step, stepsAfter(step)])
    }
  }
  const idOf = (step: Step): number => ids.get(step.kind === 'port' ? step.next[0] : step)!
  const edges = lists.flatMap(([part, next]) =>
    Array.from(new Set(next.map(idOf)), (to): [number, number] => [ids.get(part)!, to]),
  )
  return { id: topology.id, stages: stages.map(({ name }) => name), nodes, edges }
}

function nodeOf(step: Step, { name: stage, sinks, root }: Stage): Omit<GraphNode, 'id'> {
  const stores = (step as Node).stores?.map(({ name }) => name) ?? []
  const node = { kind: step.kind, stage, topic: null, stores }
  if (step.kind === 'to') return { ...node, role: 'output', name: step.topic, topic: step.topic }
  const sink = sinks.find((each) => each === step)
  if (sink) return { ...node, role: 'sink', name: targetOf(sink) }
  const name = ('name' in step ? step.name : undefined) ?? stores[0] ?? null
  return { ...node, role: root?.next.includes(step) ? 'source' : 'step', name }
}
