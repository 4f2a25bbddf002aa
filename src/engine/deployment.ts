import type { Topology } from '../dsl/graph.ts'
import { type PlannedStage, stageReading } from '../plan/plan.ts'
import { type Stage, splitStages } from '../plan/stages.ts'
import { upgradePlan } from '../plan/upgrade.ts'
import type { Ledger, Position } from './ports/ledger.ts'
import type { Bounds, Log, Topic } from './ports/log.ts'

/** A topic with its partitions' bounds at one moment. */
export interface Extent {
  topic: Topic
  bounds: Bounds[]
}

export async function measureTopic(log: Log, name: string): Promise<Extent> {
  const topic = await log.describe(name)
  return { topic, bounds: await log.bounds(topic) }
}

/** A topology that has been checked against its topics, its tables and the stored plan. */
export interface Deployment {
  stages: PlannedStage[]
  /** By topic name. */
  extents: Map<string, Extent>
}

/** Checks first and changes the plan last, so that a deploy that cannot run leaves the plan alone. */
export async function deploy(topology: Topology, log: Log, ledger: Ledger): Promise<Deployment> {
  const stages = splitStages(topology)
  const extents = new Map<string, Extent>()
  for (const { source } of stages) extents.set(source.topic, await measureTopic(log, source.topic))
  await ledger.prepare(topology.setup)
  await ledger.sinks(stages.flatMap((stage) => stage.sinks))
  const plan = await ledger.register((stored) => {
    const partitions = (name: string): number => extents.get(name)!.topic.partitions
    const start = (name: string, partition: number): Position => {
      const { topic, bounds } = extents.get(name)!
      // A partition that is added later is read whole, wherever the application began.
      const skips = stageReading(stored, name) === undefined && startsAtEnd(stages, name)
      return { cluster: topic.cluster, id: topic.id, offset: bounds[partition]![skips ? 'end' : 'start'] }
    }
    return { plan: upgradePlan(stored, { stages, retired: topology.retired, partitions }), start }
  })
  return {
    stages: stages.map((stage) => ({ ...stage, plan: stageReading(plan, stage.source.topic)! })),
    extents,
  }
}

/** Whether any stage's topic now has another partition count than its plan. */
export async function hasOtherPartitions(stages: PlannedStage[], log: Log): Promise<boolean> {
  for (const { source, plan } of stages) {
    if ((await log.describe(source.topic)).partitions !== plan.partitions) return true
  }
  return false
}

function startsAtEnd(stages: Stage[], topic: string): boolean {
  return stages.some(({ source }) => source.topic === topic && source.from === 'latest')
}
