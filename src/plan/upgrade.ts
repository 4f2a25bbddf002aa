import { MillraceError } from '../error.ts'
import { type Plan, stageReading } from './plan.ts'
import type { Stage } from './stages.ts'

/** The code that is being deployed, and what its topics look like now. */
export interface Deploy {
  stages: Stage[]
  retired: string[]
  partitions: (topic: string) => number
}

/** The plan under which the deploy may run. Throws `PLAN_CONFLICT` where it would orphan or misread state. */
export function upgradePlan(stored: Plan, deploy: Deploy): Plan {
  const problems = conflicts(stored, deploy)
  if (problems.length > 0) {
    const message = `this topology does not fit the stored state: ${problems.join(' Also, ')}`
    throw new MillraceError('PLAN_CONFLICT', message)
  }
  const plan = structuredClone(stored)
  for (const stage of plan.stages) {
    const retiring = stage.stores.filter((store) => deploy.retired.includes(store.name))
    if (retiring.length === 0) continue
    plan.retired.push(...retiring)
    stage.stores = stage.stores.filter((store) => !retiring.includes(store))
    stage.revision++
  }
  for (const stage of deploy.stages) addStage(plan, stage, deploy.partitions(stage.source.topic))
  return plan
}

function addStage(plan: Plan, { source, stores }: Stage, partitions: number): void {
  let stage = stageReading(plan, source.topic)
  if (stage === undefined) {
    stage = { id: plan.stages.length + 1, topics: [source.topic], partitions, revision: 0, stores: [] }
    plan.stages.push(stage)
  }
  // State is laid out by the partition count, so only a stage without any follows its topic.
  if (stage.stores.length === 0) stage.partitions = Math.max(stage.partitions, partitions)
  const known = new Set(stage.stores.map((store) => store.name))
  const added = stores.filter((store) => !known.has(store.name))
  for (const store of added) {
    const given = plan.retired.length + plan.stages.flatMap((each) => each.stores).length
    stage.stores.push({ ...store, id: given + 1 })
  }
  if (added.length > 0) stage.revision++
}

function conflicts(stored: Plan, deploy: Deploy): string[] {
  const wanted = new Map(
    deploy.stages.flatMap(({ source, stores }) =>
      stores.map((store) => [store.name, { ...store, topic: source.topic }] as const),
    ),
  )
  const problems = stored.retired
    .filter(({ name }) => wanted.has(name))
    .map(({ name }) => `the state of ${name} was retired. Give the step a new name.`)
  for (const { topics, stores } of stored.stages) {
    for (const { name, kind, keyFormat } of stores) {
      if (deploy.retired.includes(name)) continue
      const step = wanted.get(name)
      const giveUp = `add t.retire('${name}') to give its state up, or rebuild under a new application id.`
      if (step === undefined) {
        problems.push(`no step is named ${name} any more. Put the step or its name back, or ${giveUp}`)
        continue
      }
      const before = `${kind} over ${topics.join(', ')} with ${keyFormat} keys`
      const after = `${step.kind} over ${step.topic} with ${step.keyFormat} keys`
      if (before === after) continue
      problems.push(`${name} was ${before} and is now ${after}. Undo that, or rename the step and ${giveUp}`)
    }
  }
  return problems
}
