import { MillraceError } from '../error.ts'
import type { StagePlan } from './plan.ts'
import type { Stage, StageInput } from './stages.ts'

/** How many partitions a source topic has now. */
export type CountOf = (topic: string) => number

/** How many tasks a stage has. `planOf` gives what is stored of a stage, if anything. */
export function partitionsOf(
  stage: Stage,
  stages: Stage[],
  countOf: CountOf,
  planOf: (stage: Stage) => StagePlan | undefined,
): number {
  const count = (each: Stage, path: Stage[]): number => {
    const plan = planOf(each)
    // State is laid out by the partition count, so only a stage without any follows its topics.
    if (plan && plan.stores.length > 0) return plan.partitions
    const stated = Math.max(
      plan?.partitions ?? 0,
      ...each.inputs.map((input) => statedCount(input, countOf) ?? 0),
    )
    if (stated > 0) return stated
    const writers = stages.filter(
      (writer) =>
        !path.includes(writer) &&
        writer.links.some(({ reader, step }) => reader === each && !step.isBroadcast),
    )
    return Math.max(1, ...writers.map((writer) => count(writer, [...path, writer])))
  }
  return count(stage, [stage])
}

/** Throws unless a key is at the same partition number in each input that is new to a stage with state. */
export function checkCopartitioned(stage: Stage, plan: StagePlan, countOf: CountOf): void {
  if (stage.stores.length === 0) return
  for (const input of stage.inputs) {
    const isNew = !plan.topics.includes(input.topic) || (plan.stores.length === 0 && stage.inputs.length > 1)
    const planned = plan.repartitions?.find(({ topic }) => topic === input.topic)?.partitions
    const count = planned ?? statedCount(input, countOf) ?? plan.partitions
    if (!isNew || count === plan.partitions) continue
    const others = stage.inputs.filter((other) => other !== input).map(({ topic }) => topic)
    const message =
      `${input.topic} has ${count} partitions, and meets ${others.join(', ')} in ${plan.partitions} tasks, so the ` +
      'records of a key would miss each other. Give the topics the same count, or put .repartition(name) on one side'
    throw new MillraceError('NOT_COPARTITIONED', message)
  }
}

function statedCount({ topic, repartition }: StageInput, countOf: CountOf): number | undefined {
  return repartition ? repartition.partitions : countOf(topic)
}
