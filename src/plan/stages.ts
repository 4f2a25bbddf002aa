import { invalidTopology } from '../dsl/argument.ts'
import type { AggregateStep, Source, Step, Topology } from '../dsl/graph.ts'
import type { SinkStep } from '../dsl/sinks.ts'

/** What must stay the same for stored state to be read rightly. */
export interface StoreShape {
  name: string
  kind: AggregateStep['kind']
  keyFormat: string
}

/** The part of a topology that one task runs on one partition. */
export interface Stage {
  source: Source
  stores: StoreShape[]
  sinks: SinkStep[]
}

/** Splits a topology into stages, and refuses one that cannot run. */
export function splitStages(topology: Topology): Stage[] {
  if (topology.sources.length === 0) {
    throw invalidTopology(`${topology.id} reads nothing: add t.stream(topic, { value })`)
  }
  const topic = firstRepeat(topology.sources.map((source) => source.topic))
  if (topic !== undefined) {
    throw invalidTopology(`${topic} is read twice: keep the stream in a variable and add both steps to it`)
  }
  const stages = topology.sources.map(stageOf)
  const names = stages.flatMap((stage) => stage.stores.map((store) => store.name))
  const name = firstRepeat([...names, ...new Set(topology.retired)])
  if (name !== undefined) {
    throw invalidTopology(`the name ${name} is used twice: each stateful or retired step needs its own`)
  }
  return stages
}

function stageOf(source: Source): Stage {
  const stage: Stage = { source, stores: [], sinks: [] }
  const visit = (step: Step): void => {
    if (step.kind === 'upsert' || step.kind === 'insert') {
      stage.sinks.push(step)
      return
    }
    if (step.kind === 'aggregate' || step.kind === 'count') {
      stage.stores.push({ name: step.name, kind: step.kind, keyFormat: source.key.name })
    }
    step.next.forEach(visit)
  }
  source.next.forEach(visit)
  return stage
}

function firstRepeat(names: string[]): string | undefined {
  return names.find((name, index) => names.indexOf(name) !== index)
}
