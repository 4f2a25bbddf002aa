import { MillraceError } from '../error.ts'
import type { Format } from '../formats/format.ts'
import { conflicts } from './conflicts.ts'
import { type CountOf, checkCopartitioned, partitionsOf } from './partitions.ts'
import { isRetired, type Plan, plansOf, type StagePlan } from './plan.ts'
import type { Stage } from './stages.ts'

/** The code that is being deployed, and what its topics look like now. */
export interface Deploy {
  stages: Stage[]
  retired: string[]
  partitions: CountOf
}

/** The plan under which the deploy may run. Throws `PLAN_CONFLICT` where it would orphan or misread state. */
export function upgradePlan(stored: Plan, { stages, retired, partitions: countOf }: Deploy): Plan {
  const problems = new Set(conflicts(stored, stages, retired))
  if (problems.size > 0) {
    const message = `this topology does not fit the stored state: ${[...problems].join(' Also, ')}`
    throw new MillraceError('PLAN_CONFLICT', message)
  }
  const plan = structuredClone(stored)
  for (const stage of plan.stages) retire(plan, stage, retired)
  const planOf = (stage: Stage): StagePlan | undefined => plansOf(plan, stage)[0]
  const counts = stages.map((stage) => partitionsOf(stage, stages, countOf, planOf))
  stages.forEach((stage, index) => {
    const planned = planOf(stage) ?? addStage(plan, stage)
    planned.partitions = counts[index]!
    checkCopartitioned(stage, planned, countOf)
    const gainsTopics = addTopics(planned, stage)
    if (addStores(plan, planned, stage) || gainsTopics) planned.revision++
    if (stage.outputs.length + stage.links.length > 0) planned.hasOutput = true
  })
  return plan
}

function retire(plan: Plan, stage: StagePlan, retired: string[]): void {
  const isKept = ({ name }: { name: string }): boolean => !isRetired(name, retired)
  if (stage.repartitions) stage.repartitions = stage.repartitions.filter(isKept)
  if (stage.stores.every(isKept)) return
  plan.retired.push(...stage.stores.filter((store) => !isKept(store)))
  stage.stores = stage.stores.filter(isKept)
  stage.revision++
}

function isJson(format: Format<unknown> | undefined): boolean {
  return format?.name === 'json' || format?.name === 'jsonSchema'
}

function addStage(plan: Plan, { root, inputs }: Stage): StagePlan {
  const stage: StagePlan = { id: plan.stages.length + 1, topics: [], partitions: 0, revision: 0, stores: [] }
  // Keys that meet a source's must follow the bytes of its producer.
  if (
    inputs.some(({ repartition }) => isJson(repartition?.keyFormat)) &&
    !inputs.some(({ source }) => source)
  )
    stage.sortsKeys = true
  plan.stages.push(root ? { ...stage, root: root.name } : stage)
  return plan.stages.at(-1)!
}

/** Returns whether a stage that has run before gains any. */
function addTopics(planned: StagePlan, { inputs, stores }: Stage): boolean {
  const known = planned.topics.length
  planned.topics = [...new Set([...planned.topics, ...inputs.map(({ topic }) => topic)])]
  const repartitions = inputs.flatMap(({ repartition }) => {
    if (repartition === undefined) return []
    const { name, topic, carries } = repartition
    const before = planned.repartitions?.find((each) => each.topic === topic)?.partitions
    const partitions =
      (stores.length > 0 ? undefined : (before ?? repartition.partitions)) ?? planned.partitions
    return { name, topic, carries, partitions }
  })
  if (repartitions.length > 0) planned.repartitions = repartitions
  return known > 0 && planned.topics.length > known
}

/** Returns whether there were any to add. */
function addStores(plan: Plan, planned: StagePlan, { stores }: Stage): boolean {
  const added = stores.filter(({ name }) => !planned.stores.some((store) => store.name === name))
  for (const { name, kind, keyFormat } of added) {
    const given = plan.retired.length + plan.stages.flatMap((each) => each.stores).length
    planned.stores.push({ name, kind, keyFormat, id: given + 1 })
  }
  return added.length > 0
}
