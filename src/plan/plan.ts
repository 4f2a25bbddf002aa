import type { Stage, StoreShape } from './stages.ts'

export interface PlannedStore extends StoreShape {
  /** The first two bytes of its keys. Never given out twice. */
  id: number
}

export interface StagePlan {
  id: number
  topics: string[]
  partitions: number
  /** Rises when the stage's stores change. Code of an older revision may not claim its tasks. */
  revision: number
  stores: PlannedStore[]
}

/** The permanent ids of an application's stages and stores, as the ledger keeps them. */
export interface Plan {
  /** A stage that the code no longer has stays, so that it goes on from its offsets if it returns. */
  stages: StagePlan[]
  retired: PlannedStore[]
}

/** A stage of the running code with its place in the plan. */
export interface PlannedStage extends Stage {
  plan: StagePlan
}

export function stageReading(plan: Plan, topic: string): StagePlan | undefined {
  return plan.stages.find((stage) => stage.topics.includes(topic))
}
