import { HELD_RECORDS } from '../dsl/hold.ts'
import {
  isDeclared,
  isRetired,
  type Plan,
  type PlannedStore,
  plansOf,
  type StagePlan,
  stepOfStore,
} from './plan.ts'
import type { Stage } from './stages.ts'

const REBUILD = 'rebuild under a new application id.'

/** Each way in which the code would orphan or misread what is stored, with the way forward. */
export function conflicts(stored: Plan, stages: Stage[], retired: string[]): string[] {
  const names = stages.flatMap((stage) => stage.stores.map(({ name }) => name))
  const isKept = ({ name }: { name: string }): boolean => !isRetired(name, retired)
  return [
    ...stored.retired
      // Such a store cannot be given another name, so it comes back empty, under a new id.
      .filter(({ kind }) => kind !== HELD_RECORDS)
      .filter(
        (store) =>
          names.includes(store.name) && (store.name === stepOfStore(store.name) || isDeclared(store)),
      )
      .map(
        (store) =>
          `the state of ${store.name} was retired. Give the ${isDeclared(store) ? 'store' : 'step'} a new name.`,
      ),
    ...stages.flatMap((stage) => joinedStages(plansOf(stored, stage))),
    ...stored.stages.flatMap((plan) => {
      const own = stages.filter((stage) => plansOf(stored, stage).includes(plan))
      return [
        ...splitStage(own),
        ...own.flatMap((stage) => joinedSource(plan, stage)),
        ...plan.stores.filter(isKept).flatMap((store) => changedStore(store, plan, stages, own)),
        ...changedRepartitions({ ...plan, repartitions: plan.repartitions?.filter(isKept) ?? [] }, own),
      ]
    }),
  ]
}

function joinedStages(plans: StagePlan[]): string[] {
  if (plans.length < 2) return []
  const topics = plans.map((plan) => plan.topics.join(', ')).join(' and ')
  return [
    `${topics} have been read by separate tasks, and now meet at a step. Put a repartition on all but one before they meet, or ${REBUILD}`,
  ]
}

function splitStage(stages: Stage[]): string[] {
  if (stages.length < 2) return []
  const topics = stages.map(({ name }) => name).join(' and ')
  return [
    `${topics} have been read by the same tasks, and no longer meet at a step. Undo that, or ${REBUILD}`,
  ]
}

function joinedSource({ sortsKeys }: StagePlan, { inputs }: Stage): string[] {
  const source = sortsKeys && inputs.find((input) => input.source)
  if (!source) return []
  return [
    `${source.topic} now meets records whose JSON keys are placed by value, and its producer places them by their bytes. Put a repartition on it first.`,
  ]
}

function changedStore(before: PlannedStore, plan: StagePlan, stages: Stage[], own: Stage[]): string[] {
  const { name } = before
  const giveUp = `add t.retire('${stepOfStore(name)}') to give its state up, or ${REBUILD}`
  const stage = stages.find(({ stores }) => stores.some((store) => store.name === name))
  const hasStep = stages.some(({ stores }) => stores.some((store) => store.name === stepOfStore(name)))
  if (stage === undefined && hasStep && isDeclared(before)) {
    return [
      `no store is named ${name} any more. Put it back, or add t.retire('${name}') to give its entries up.`,
    ]
  }
  // A store that serves a step may come and go with the step's options.
  if (stage === undefined && name !== stepOfStore(name)) return []
  if (stage === undefined)
    return [`no step is named ${name} any more. Put the step or its name back, or ${giveUp}`]
  const after = stage.stores.find((store) => store.name === name)!
  if (own.includes(stage) && after.kind === before.kind && after.keyFormat === before.keyFormat) return []
  const topics = stage.inputs.map(({ topic }) => topic)
  const was = `${before.kind} over ${plan.root ?? plan.topics.join(', ')} with ${before.keyFormat} keys`
  const now = `${after.kind} over ${stage.root?.name ?? topics.join(', ')} with ${after.keyFormat} keys`
  return [`${stepOfStore(name)} was ${was} and is now ${now}. Undo that, or rename the step and ${giveUp}`]
}

function changedRepartitions({ repartitions = [] }: StagePlan, own: Stage[]): string[] {
  return repartitions.flatMap(({ name, topic, partitions, carries }) => {
    const step = own.flatMap(({ inputs }) => inputs).find((input) => input.topic === topic)?.repartition
    if (step === undefined) {
      return `nothing reads ${topic} any more, and it may hold records. Put the step back, or add t.retire('${name}') to give them up.`
    }
    if (step.partitions !== undefined && step.partitions !== partitions) {
      return `${name} has ${partitions} partitions and now asks for ${step.partitions}. Undo that, or ${REBUILD}`
    }
    if (carries === 'keys' && step.carries !== 'keys') {
      return `${topic} holds only keys, for counts, and a step now needs values. Give that step a groupBy of its own.`
    }
    return []
  })
}
