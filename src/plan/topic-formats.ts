import type { Topology } from '../dsl/graph.ts'
import type { Format } from '../formats/format.ts'
import { splitStages } from './stages.ts'

/** How the keys and values of one topic are written and read. */
export interface TopicFormats {
  topic: string
  key: Format<unknown>
  value: Format<unknown>
}

/** The topics of a topology's sources, by name. */
export function inputFormats({ sources }: Topology): Map<string, TopicFormats> {
  return byTopic(sources)
}

/** The topics that a topology writes with `to`, by name. Of several steps that write one, the last counts. */
export function outputFormats(topology: Topology): Map<string, TopicFormats> {
  return byTopic(splitStages(topology).flatMap(({ outputs }) => outputs))
}

function byTopic(steps: TopicFormats[]): Map<string, TopicFormats> {
  return new Map(steps.map((step) => [step.topic, step]))
}
