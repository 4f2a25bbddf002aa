import type * as Dagre from '@dagrejs/dagre'
import type { NodeView, View } from '../view.ts'
import { byId, shape, show } from './dom.ts'
import { amount, rate } from './units.ts'

declare const dagre: typeof Dagre

const LETTER_WIDTH = 7.4
const LONGEST_NAME = 26
/** A graph is shrunk this far to fit, and then scrolls. */
const LEAST_SCALE = 0.7

interface Point {
  x: number
  y: number
}

export function showGraph({ nodes, edges }: View): void {
  const layout = new dagre.graphlib.Graph()
  layout.setGraph({ rankdir: 'LR', ranksep: 40, nodesep: 16, marginx: 4, marginy: 4 })
  for (const node of nodes) layout.setNode(String(node.id), sizeOf(node))
  for (const [from, to] of edges) layout.setEdge(String(from), String(to), {})
  dagre.layout(layout)
  const { width, height } = layout.graph()
  const scale = Math.max(LEAST_SCALE, Math.min(1, byId('graph').clientWidth / width))
  const arrow = {
    id: 'arrow',
    viewBox: '0 0 8 8',
    refX: 8,
    refY: 4,
    markerWidth: 5,
    markerHeight: 5,
    orient: 'auto',
  }
  show(
    'graph',
    shape(
      'svg',
      { viewBox: `0 0 ${width} ${height}`, width: Math.floor(scale * width), height: scale * height },
      shape('marker', arrow, shape('path', { class: 'arrow', d: 'M0 0L8 4L0 8z' })),
      ...layout.edges().map((edge) => line(layout.edge(edge).points)),
      ...nodes.map((node) => box(node, layout.node(String(node.id)))),
    ),
  )
}

function titleOf({ name, kind }: NodeView): string {
  if (name === null) return kind
  return name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME - 1)}…` : name
}

/** It does not depend on the figures, so that nothing moves when they change. */
function sizeOf(node: NodeView): { width: number; height: number } {
  const isCounted = node.role !== 'step'
  const least = isCounted || node.name !== null ? 150 : 84
  return { width: Math.max(least, 24 + LETTER_WIDTH * titleOf(node).length), height: isCounted ? 70 : 52 }
}

function line(points: Point[]): Element {
  const at = ({ x, y }: Point): string => `${x} ${y}`
  const bends = points.slice(1, -1).map((point, index) => {
    const next = points[index + 2]!
    return `Q${at(point)} ${at({ x: (point.x + next.x) / 2, y: (point.y + next.y) / 2 })}`
  })
  const d = `M${at(points[0]!)}${bends.join('')}L${at(points.at(-1)!)}`
  return shape('path', { class: 'edge', d, 'marker-end': 'url(#arrow)' })
}

function box(node: NodeView, { x, y }: Point): Element {
  const { width, height } = sizeOf(node)
  const kind = [node.name === null ? '' : node.kind, node.isBottleneck ? 'bottleneck' : '']
  const figures = [node.rate === null ? '' : rate(node.rate), node.lag ? `lag ${amount(node.lag)}` : '']
  const lines = [
    ['kind', kind.filter(Boolean).join(' · ')],
    ['name', titleOf(node)],
    ['rate', figures.filter(Boolean).join(' · ')],
  ].filter(([, text]) => text !== '')
  return shape(
    'g',
    {
      class: node.isBottleneck ? 'node bottleneck' : 'node',
      'data-role': node.role,
      transform: `translate(${x} ${y})`,
    },
    shape('title', {}, node.name ?? node.kind),
    shape('rect', { x: -width / 2, y: -height / 2, width, height, rx: 9 }),
    ...lines.map(([name, text], index) =>
      shape('text', { class: name!, y: 4 + 18 * (index - (lines.length - 1) / 2) }, text!),
    ),
  )
}
