import type { StoreSpec } from '../dsl/graph.ts'
import type { RepartitionStep } from '../dsl/outputs.ts'
import type { Stage } from './stages.ts'

export interface PlannedStore extends Pick<StoreSpec, 'name' | 'kind' | 'keyFormat'> {
  /** The first two bytes of its keys. Never given out twice. */
  id: number
}

export interface PlannedRepartition extends Pick<RepartitionStep, 'name' | 'topic' | 'carries'> {
  partitions: number
}

export interface StagePlan {
  id: number
  /** All that it has ever read. */
  topics: string[]
  /** In place of topics. */
  root?: string
  partitions: number
  /** Rises when the stage's stores or topics change. Code of an older revision may not claim its tasks. */
  revision: number
  stores: PlannedStore[]
  /** Those that it reads. */
  repartitions?: PlannedRepartition[]
  /** Whether it has ever had Kafka output, so that its tasks may have an outbox. */
  hasOutput?: boolean
  /** Whether its repartitions place a JSON key with its fields in name order. It never changes, or keys would move. */
  sortsKeys?: boolean
}

/** The permanent ids of an application's stages and stores, as the ledger keeps them. */
export interface Plan {
  /** A stage that the code no longer has stays, so that it goes on from its offsets if it returns. */
  stages: StagePlan[]
  retired: PlannedStore[]
}

export function emptyPlan(): Plan {
  return { stages: [], retired: [] }
}

export function stageReading(plan: Plan, topic: string): StagePlan | undefined {
  return plan.stages.find((stage) => stage.topics.includes(topic))
}

/** The stages of the plan that a stage of the code stands for. In a plan that it may run under, there is one. */
export function plansOf(plan: Plan, { inputs, root }: Stage): StagePlan[] {
  return plan.stages.filter((stage) =>
    root ? stage.root === root.name : inputs.some(({ topic }) => stage.topics.includes(topic)),
  )
}

/** The name of the step that a store belongs to. */
export function stepOfStore(name: string): string {
  return name.split(':')[0]!
}

/** Whether a processor has declared it. Other stores with a colon only serve their step, and follow its options. */
export function isDeclared({ kind }: PlannedStore): boolean {
  return kind.endsWith(' store')
}

/** Whether `t.retire` has given up a store or a repartition, or what it belongs to. */
export function isRetired(name: string, retired: string[]): boolean {
  return retired.some((each) => name === each || name.startsWith(`${each}:`))
}
