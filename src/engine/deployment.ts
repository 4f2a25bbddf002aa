import { feedsOf } from '../dsl/feeds/feed.ts'
import type { Topology } from '../dsl/graph.ts'
import { type Plan, plansOf, type StagePlan, stageReading } from '../plan/plan.ts'
import { type Stage, splitStages } from '../plan/stages.ts'
import { type TaskId, taskId } from '../plan/task-id.ts'
import { upgradePlan } from '../plan/upgrade.ts'
import type { Edges } from './edges.ts'
import type { Position } from './ports/ledger.ts'
import type { Bounds, Log, Topic } from './ports/log.ts'
import type { Destination } from './ports/output.ts'
import { checkOutboxes } from './stranded-output.ts'

/** A topic with its partitions' bounds at one moment. */
export interface Extent {
  topic: Topic
  bounds: Bounds[]
}

export async function measureTopic(log: Log, name: string, withOpen = false): Promise<Extent> {
  const topic = await log.describe(name)
  return { topic, bounds: await log.bounds(topic, withOpen) }
}

/** A stage of the running code with its place in the plan. */
export interface PlannedStage extends Stage {
  plan: StagePlan
  /** The tasks that write each of its repartition topics. */
  writers: Map<string, TaskId[]>
  /** The id of the stage that reads each topic. */
  readers: Map<string, number>
  /** The topics that the topology writes, by name. */
  destinations: Map<string, Destination>
}

/** A topology that has been checked against its topics, its tables and the stored plan. */
export interface Deployment {
  stages: PlannedStage[]
  /** The topics that it reads, by name. */
  extents: Map<string, Extent>
}

type Servers = Pick<Edges, 'log' | 'ledger' | 'outlet' | 'clock'>

/** Checks first and changes the plan last, so that a deploy that cannot run leaves the plan alone. */
export async function deploy(topology: Topology, servers: Servers): Promise<Deployment> {
  const { log, ledger, outlet } = servers
  const stages = splitStages(topology)
  const extents = new Map<string, Extent>()
  const destinations = new Map<string, Destination>()
  for (const { next, partitions } of feedsOf(topology)) await outlet.ensureOutput(next[0].topic, partitions)
  for (const { topic } of stages.flatMap((stage) => stage.outputs)) {
    destinations.set(topic, await outlet.destination(topic))
  }
  for (const { topic } of topology.sources) extents.set(topic, await measureTopic(log, topic))
  await ledger.prepare(topology.setup)
  await ledger.sinks(stages.flatMap((stage) => stage.sinks))

  const partitions = (name: string): number => extents.get(name)!.topic.partitions
  const upgrade = (stored: Plan): Plan =>
    upgradePlan(stored, { stages, retired: topology.retired, partitions })
  const before = await ledger.readPlan()
  await checkOutboxes(before, stages, servers)
  if (stages.some(({ links }) => links.length > 0)) {
    const draft = upgrade(before)
    for (const { topic, partitions } of draft.stages.flatMap((stage) => stage.repartitions ?? [])) {
      await outlet.ensureInternal(topic, partitions)
      extents.set(topic, await measureTopic(log, topic))
      destinations.set(topic, await outlet.destination(topic))
    }
  }
  const plan = await ledger.register((stored) => {
    const start = (name: string, partition: number): Position | undefined => {
      const extent = extents.get(name)
      const bounds = extent?.bounds[partition]
      // A partition that is added later is read whole, wherever the application began.
      const skips = stageReading(stored, name) === undefined && startsAtEnd(topology, name)
      return (
        bounds && {
          cluster: extent.topic.cluster,
          id: extent.topic.id,
          offset: bounds[skips ? 'end' : 'start'],
        }
      )
    }
    return { plan: upgrade(stored), start }
  })
  const readers = new Map(
    stages.flatMap((stage) => stage.inputs.map(({ topic }) => [topic, plansOf(plan, stage)[0]!.id])),
  )
  const planned = (stage: Stage): PlannedStage => {
    const writers = stage.inputs.map(({ topic }) => [topic, writersOf(topic, stages, plan)] as const)
    const links = stage.links.map((link) => ({
      ...link,
      sortsKeys: plansOf(plan, link.reader)[0]!.sortsKeys,
    }))
    return {
      ...stage,
      links,
      plan: plansOf(plan, stage)[0]!,
      writers: new Map(writers),
      readers,
      destinations,
    }
  }
  return { stages: stages.map(planned), extents }
}

/** Whether a source has another partition count than it had at the deployment, or than its state allows. */
export async function hasOtherPartitions({ stages, extents }: Deployment, log: Log): Promise<boolean> {
  for (const { inputs, plan } of stages) {
    for (const { topic } of inputs.filter(({ source }) => source)) {
      const { partitions } = await log.describe(topic)
      if (partitions !== extents.get(topic)!.topic.partitions) return true
      if (plan.stores.length > 0 && partitions !== plan.partitions) return true
    }
  }
  return false
}

export function tasksOf({ id, partitions }: StagePlan): TaskId[] {
  return Array.from({ length: partitions }, (_, partition) => taskId(id, partition))
}

function writersOf(topic: string, stages: Stage[], plan: Plan): TaskId[] {
  const writers = stages.filter(({ links }) => links.some(({ step }) => step.topic === topic))
  return writers.flatMap((stage) => tasksOf(plansOf(plan, stage)[0]!))
}

function startsAtEnd({ sources }: Topology, name: string): boolean {
  return sources.some(({ topic, from }) => topic === name && from === 'latest')
}
