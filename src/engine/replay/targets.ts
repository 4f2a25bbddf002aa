import type { Node } from '../../dsl/graph.ts'
import { historyOf } from '../../dsl/joins/lookup.ts'
import type { Step } from '../../dsl/step.ts'
import { type Stage, stepsAfter, stepsFrom } from '../../plan/stages.ts'

/** The steps of one name that may refuse a record and keep its unit. */
export interface Targets {
  /** Those with only stateless steps before them. */
  direct: Step[]
  others: Step[]
}

/** By a name that lasts through deploys: that of a sink's table, or of a step that judges time. */
export function targetsOf(stage: Stage): Map<string, Targets> {
  const starts = stage.steps.filter((step) => (step as Node).stores?.length)
  const behindState = stepsFrom([...starts.flatMap(stepsAfter), ...(stage.root?.next ?? [])])
  const targets = new Map<string, Targets>()
  for (const step of stage.steps) {
    const name = nameOf(step, stage)
    if (name === undefined) continue
    if (!targets.has(name)) targets.set(name, { direct: [], others: [] })
    targets.get(name)![behindState.has(step) ? 'others' : 'direct'].push(step)
  }
  return targets
}

function nameOf(step: Step, stage: Stage): string | undefined {
  if (step.kind === 'port') {
    const name = nameOf(step.next[0], stage)
    return name && `${name} side ${step.index}`
  }
  const judgesTime = (step as Node).time || (step.kind === 'lookupJoin' && historyOf(step.table) < Infinity)
  if (!judgesTime && !stage.sinks.some((sink) => sink === step)) return undefined
  return 'table' in step && typeof step.table === 'string'
    ? `${step.kind} ${step.table}`
    : `step ${(step as { name: string }).name}`
}
