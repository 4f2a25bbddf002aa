import type { Link, Stage } from './stages.ts'

/** Fills in each stage's links, and how event time travels over them. */
export function connectStages(stages: Stage[]): void {
  for (const stage of stages) {
    stage.links = stage.steps.flatMap((step): Link[] => {
      if (step.kind !== 'repartition') return []
      const reader = stages.find(({ inputs }) => inputs.some(({ repartition }) => repartition === step))!
      const input = reader.inputs.find(({ repartition }) => repartition === step)!
      return [{ step, reader, input, sendsTime: false, isOnCycle: false }]
    })
  }
  const visited = new Set<Stage>()
  for (const stage of stages) {
    if (stage.root || stage.inputs.some(({ source }) => source)) markBackInputs([stage], visited)
    for (const link of stage.links) link.isOnCycle = downstreamOf(link.reader).has(stage)
  }
  for (const stage of stages) {
    stage.usesTime = downstreamOf(stage, ({ input }) => input.isTimed)
      .values()
      .some(({ usesTime }) => usesTime)
  }
  for (const link of stages.flatMap(({ links }) => links)) {
    link.sendsTime = link.input.isTimed && link.reader.usesTime
    // A stage would wait for itself.
    if (link.isOnCycle) link.input.loadsFirst = false
  }
  for (const { input, reader, isOnCycle } of stages.flatMap(({ links }) => links)) {
    const isAwaited = ({ links }: Stage): boolean => links.some((link) => link.input.loadsFirst)
    input.hearsLevel = input.loadsFirst || (!isOnCycle && downstreamOf(reader).values().some(isAwaited))
  }
}

/** With the stage itself. */
function downstreamOf(stage: Stage, follows = (_: Link): boolean => true): Set<Stage> {
  const found = new Set([stage])
  for (const { links } of found) for (const link of links) if (follows(link)) found.add(link.reader)
  return found
}

function markBackInputs(path: Stage[], visited: Set<Stage>): void {
  const stage = path.at(-1)!
  if (visited.has(stage)) return
  visited.add(stage)
  for (const { reader, input } of stage.links) {
    if (path.includes(reader)) input.isBack = true
    else markBackInputs([...path, reader], visited)
  }
}
