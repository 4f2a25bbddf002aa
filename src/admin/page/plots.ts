import type UPlot from 'uplot'
import type { Sample } from '../view.ts'
import { byId } from './dom.ts'
import { amount, duration } from './units.ts'

declare const uPlot: typeof UPlot

const HEIGHT = 150

type Line = [field: keyof Sample, label: string, colour: string]

/** A canvas takes no CSS variables. */
function colour(name: string, opacity = 1): () => string {
  return () => {
    const probe = document.body.appendChild(document.createElement('i'))
    probe.style.color = `rgb(from var(--${name}) r g b / ${opacity})`
    const { color } = getComputedStyle(probe)
    probe.remove()
    return color
  }
}

function plot(id: string, format: (value: number) => string, lines: Line[]): (history: Sample[]) => void {
  const parent = byId(id)
  const axis = { stroke: colour('quiet'), font: '11px system-ui, sans-serif', ticks: { show: false } }
  const made = new uPlot(
    {
      width: parent.clientWidth,
      height: HEIGHT,
      cursor: { y: false, drag: { x: false, y: false } },
      legend: {
        markers: { width: 0, fill: (_, index) => (index === 0 ? '' : `var(--${lines[index - 1]![2]})`) },
      },
      scales: { y: { range: (_, __, most) => [0, 1.1 * most || 1] } },
      axes: [
        { ...axis, size: 24, space: 80, grid: { show: false }, values: (_, times) => times.map(clockTime) },
        {
          ...axis,
          size: 52,
          grid: { stroke: colour('line'), width: 1 },
          values: (_, all) => all.map(format),
        },
      ],
      series: [
        {},
        ...lines.map(
          ([, label, name]): UPlot.Series => ({
            label,
            width: 2,
            stroke: colour(name),
            fill: colour(name, 0.08),
            points: { show: false },
            value: (self, value, line, at) => {
              const shown = at === null ? self.data[line]?.at(-1) : value
              return shown === null || shown === undefined ? '–' : format(shown)
            },
          }),
        ),
      ],
    },
    [[], ...lines.map(() => [])],
    parent,
  )
  new ResizeObserver(() => made.setSize({ width: parent.clientWidth, height: HEIGHT })).observe(parent)
  matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => made.redraw())
  return (history) =>
    made.setData([
      history.map(({ at }) => at / 1000),
      ...lines.map(([field]) => history.map((sample) => sample[field])),
    ])
}

function clockTime(seconds: number): string {
  return new Date(1000 * seconds).toLocaleTimeString('en-GB')
}

const PLOTS = [
  plot('flow-plot', amount, [
    ['arrived', 'arriving', 'blue'],
    ['committed', 'committed', 'green'],
  ]),
  plot('lag-plot', amount, [['lag', 'lag', 'amber']]),
  plot('commit-plot', duration, [
    ['commitMeanMs', 'mean', 'violet'],
    ['commitLongestMs', 'longest', 'quiet'],
  ]),
]

export function showPlots(history: Sample[]): void {
  for (const update of PLOTS) update(history)
}
