import type { StandardSchemaV1 } from '@standard-schema/spec'
import { feedsOf } from '../dsl/feeds/feed.ts'
import type { Source, Topology } from '../dsl/graph.ts'
import { MillraceError } from '../error.ts'
import type { KeyForm } from '../feeds/reader/key-picker.ts'
import { outputFormats } from '../plan/topic-formats.ts'

/** A file for a topic, and how its records get their keys. */
export interface DevInput {
  topic: string
  file: string
  keyField: string | undefined
  keyForm: KeyForm
  schema: StandardSchemaV1 | undefined
}

/** Reads the `--input` and `--key` flags. A topic's own key field wins over the one for all topics. */
export function devInputs(topology: Topology, inputs: string[], keys: string[]): DevInput[] {
  const { sources } = topology
  const topics = sources.map((source) => source.topic)
  const split = (flag: string, text: string, form: string): [topic: string, rest: string] => {
    const [, topic, rest] = /^([^=]+)=(.+)$/s.exec(text) ?? []
    if (topic !== undefined && topics.includes(topic)) return [topic, rest!]
    throw invalid(
      `${flag} ${text} must be ${form}, with a topic that the topology reads: ${topics.join(', ')}`,
    )
  }
  const { own = [], shared = [] } = Object.groupBy(keys, (key) => (key.includes('=') ? 'own' : 'shared'))
  const fields = new Map(own.map((key) => split('--key', key, '<field> or <topic>=<field>')))
  if (shared.length > 1 || fields.size < own.length) {
    throw invalid('--key names two fields for one topic. Give each topic one: --key <topic>=<field>')
  }
  const files = inputs.map((input) => split('--input', input, '<topic>=<file>'))
  const fed = [...files.map(([topic]) => topic), ...outputFormats(topology).keys()]
  const unfed = topics.find((topic) => !fed.includes(topic))
  if (unfed !== undefined) {
    throw new MillraceError('TOPIC_MISSING', `topic ${unfed} has no input. Add --input ${unfed}=<file>`)
  }
  return files.map(([topic, file]) => ({
    topic,
    file,
    keyField: fields.get(topic) ?? shared[0],
    ...inputOf(sources[topics.indexOf(topic)]!),
  }))
}

/** How a file is read so that this source takes its records. */
export function inputOf({ key, value }: Source): Pick<DevInput, 'keyForm' | 'schema'> {
  return { keyForm: key.name === 'json' ? 'json' : 'text', schema: value.schema }
}

/** A file for a feed's topic stands in for the feed. */
export function withoutFeedsOf(inputs: DevInput[], topology: Topology): Topology {
  const replaced = feedsOf(topology).filter(({ next }) => inputs.some(({ topic }) => topic === next[0].topic))
  return {
    ...topology,
    roots: topology.roots.filter(({ next }) => !replaced.some((feed) => next.includes(feed))),
  }
}

function invalid(message: string): MillraceError {
  return new MillraceError('SETTING_INVALID', message)
}
