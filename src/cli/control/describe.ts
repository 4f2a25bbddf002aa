import { describeTopology, type Graph, type GraphNode } from '../../plan/describe.ts'
import type { JsonOption } from '../change-options.ts'
import { loadTopology } from '../load-topology.ts'
import { plain, print } from '../output.ts'

const SHAPES: Record<GraphNode['role'], [string, string]> = {
  source: ['([', '])'],
  repartition: ['([', '])'],
  output: ['([', '])'],
  step: ['[', ']'],
  sink: ['[(', ')]'],
}

export async function describe(module: string, options: JsonOption & { mermaid?: boolean }): Promise<void> {
  const graph = describeTopology(await loadTopology(module))
  await print(options.json ? JSON.stringify(graph) : (options.mermaid ? mermaidOf : textOf)(graph))
}

/** Each step has a number, and names the steps that get its records. */
export function textOf({ id, stages, nodes, edges }: Graph): string {
  const lineOf = (node: GraphNode): string => {
    const next = edges.filter(([from]) => from === node.id).map(([, to]) => to + 1)
    const stores = node.stores.length > 0 ? ` [state: ${node.stores.join(', ')}]` : ''
    return `${String(node.id + 1).padStart(4)}  ${labelOf(node)}${stores}${next.length > 0 ? ` -> ${next.join(', ')}` : ''}`
  }
  const parts = stages.flatMap((stage) => [
    `stage ${stage}`,
    ...nodes.filter((node) => node.stage === stage).map(lineOf),
  ])
  return [`topology ${id}`, ...parts].map(plain).join('\n')
}

export function mermaidOf({ stages, nodes, edges }: Graph): string {
  // A table's name may hold any character, and Mermaid reads `#35;` as the character with that code.
  const quoted = (text: string): string =>
    `"${text.replace(/[^\w .:-]/gu, (each) => `#${each.codePointAt(0)};`)}"`
  const lineOf = (node: GraphNode): string =>
    `    n${node.id}${SHAPES[node.role][0]}${quoted(labelOf(node))}${SHAPES[node.role][1]}`
  const parts = stages.flatMap((stage, index) => [
    `  subgraph s${index}[${quoted(`stage ${stage}`)}]`,
    ...nodes.filter((node) => node.stage === stage).map(lineOf),
    '  end',
  ])
  return ['flowchart TD', ...parts, ...edges.map(([from, to]) => `  n${from} --> n${to}`)].join('\n')
}

function labelOf({ kind, name }: GraphNode): string {
  return name === null ? kind : `${kind} ${name}`
}
