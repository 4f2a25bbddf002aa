import { stat } from 'node:fs/promises'
import { join } from 'node:path'
import { Counter, Gauge, Histogram, Registry } from 'prom-client'
import type { Figures } from '../../engine/figures/figures.ts'
import type { Meter, Sampled } from '../../engine/figures/meter.ts'
import type { Spool } from '../../engine/ports/spool.ts'
import type { Reporter } from '../../report/reporter.ts'
import { HISTOGRAMS } from './histograms.ts'
import { type Scene, SERIES } from './series.ts'

export interface MetricSources {
  application: string
  /** Its number among the workers of its machine. */
  index: number
  meter: Meter
  reporter: Reporter
  figures: () => Figures
  spool: Spool
  pools: { connections: number }[]
  slot: { folder: string }
}

/** Gives the function that reads one worker's metrics. Between its calls, only histograms do any work. */
export function workerMetrics(sources: MetricSources): () => Promise<object[]> {
  const registry = new Registry()
  registry.setDefaultLabels({ application: sources.application, worker: sources.index })
  const registers = [registry]
  const observers = Object.fromEntries(
    Object.entries(HISTOGRAMS).map(([what, { name, help, buckets }]) => {
      const histogram = new Histogram({ name, help, buckets, registers })
      const unit = name.endsWith('_seconds') ? 1000 : 1
      return [what, (value: number) => histogram.observe(value / unit)]
    }),
  ) as Record<Sampled, (value: number) => void>
  sources.meter.observe = (what, value) => observers[what](value)

  const series = SERIES.map(({ name, help, labels, read }) => {
    const settings = { name, help, labelNames: labels, registers }
    return { labels, read, metric: name.endsWith('_total') ? new Counter(settings) : new Gauge(settings) }
  })
  return async () => {
    const scene = await sceneOf(sources)
    for (const { metric, labels, read } of series) {
      const points = read(scene)
      metric.reset()
      for (const [value, ...texts] of typeof points === 'number' ? [[points] as const] : points)
        metric.inc(Object.fromEntries(labels.map((label, index) => [label, texts[index]!])), value)
    }
    return registry.getMetricsAsJSON()
  }
}

async function sceneOf({
  figures: take,
  reporter,
  meter,
  spool,
  pools,
  slot,
}: MetricSources): Promise<Scene> {
  const figures = take()
  const report = reporter.report(figures)
  const sizeOf = (task: string): Promise<number> =>
    stat(join(slot.folder, task, 'data.mdb')).then(
      ({ blocks }) => 512 * blocks,
      () => 0,
    )
  return {
    figures,
    report,
    meter,
    spool: spool.usage(),
    connections: pools.reduce((sum, { connections }) => sum + connections, 0),
    storeBytes: await Promise.all(figures.tasks.map(({ task }) => sizeOf(task))),
    now: Date.now(),
  }
}
