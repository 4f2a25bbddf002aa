import type { Graph, GraphNode } from '../plan/describe.ts'
import type { Rates, TaskReport } from '../report/report.ts'
import type { NodeView } from './view.ts'

/** The graph's nodes with their rates, and those marked that stand for the bottleneck. */
export function nodeViews(
  graph: Graph,
  rates: Rates,
  tasks: TaskReport[],
  bottleneck: string | null,
): NodeView[] {
  const inputs = tasks.flatMap(({ inputs, stage }) => inputs.map((input) => ({ ...input, stage })))
  const troubled =
    tasks.find(({ status }) => status === 'halted') ?? tasks.find(({ status }) => status !== 'running')
  const stage = troubled?.stage ?? inputs.toSorted((a, b) => b.lag - a.lag)[0]?.stage
  const fitting = graph.nodes.filter((node) => standsFor(node, bottleneck))
  const ofStage = fitting.filter((node) => node.stage === stage)
  // Every stage commits to Postgres, whether or not it writes a table.
  const marked = bottleneck === 'sink' || ofStage.length === 0 ? fitting : ofStage
  return graph.nodes.map((node) => {
    const { id, role, kind, name, topic } = node
    const read = role === 'output' ? [] : inputs.filter((input) => input.topic === topic)
    const lag = read.length === 0 ? null : read.reduce((sum, input) => sum + input.lag, 0)
    return {
      id,
      role,
      kind,
      name,
      rate: rateOf(node, graph, rates),
      lag,
      isBottleneck: marked.includes(node),
    }
  })
}

function standsFor({ role, kind }: GraphNode, bottleneck: string | null): boolean {
  if (bottleneck === 'service') return kind === 'mapAsync'
  if (bottleneck === 'sink') return role === 'sink' || role === 'output'
  return role === (bottleneck === 'processing' ? 'step' : bottleneck)
}

function rateOf({ role, kind, name, topic, stage }: GraphNode, graph: Graph, rates: Rates): number | null {
  if (role === 'step') return null
  if (role === 'sink') {
    const account = Object.keys(rates.written).find((each) => isAccountOf(each, kind, name!))
    return account === undefined ? 0 : rates.written[account]!
  }
  if (role !== 'output' && topic !== null) return rates.committed[topic] ?? 0
  // The outbox is counted by stage, which tells the rate of one topic only if the stage writes no other.
  const writers = graph.edges.filter(
    ([from, to]) =>
      graph.nodes[from]!.stage === stage && /^(output|repartition)$/.test(graph.nodes[to]!.role),
  )
  return new Set(writers.map(([, to]) => to)).size <= 1 ? (rates.published[stage] ?? 0) : null
}

/** An account names a table as the catalog does, with its schema. */
function isAccountOf(account: string, kind: string, target: string): boolean {
  const plain = (text: string): string => text.replaceAll('"', '').toLowerCase()
  const [full, given] = [plain(account), plain(target)]
  return full === `${kind} ${given}` || (full.startsWith(`${kind} `) && full.endsWith(`.${given}`))
}
