import type { Topology } from '../dsl/graph.ts'
import type { TopicFormats } from '../embedded/decoded-records.ts'

/** The topics that a topology reads, by name. */
export function inputsOf({ sources }: Topology): Map<string, TopicFormats> {
  return new Map(sources.map(({ topic, key, value }) => [topic, { topic, key, value }]))
}
