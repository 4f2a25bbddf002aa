import { targetOf } from '../../dsl/sinks.ts'
import { MillraceError } from '../../error.ts'
import { stepOfStore } from '../../plan/plan.ts'
import type { Stage } from '../../plan/stages.ts'

/** What an operator has agreed to. */
export interface Consent {
  clearState?: boolean | undefined
  clearDedup?: boolean | undefined
  allowDuplicates?: boolean | undefined
}

/** The stages that the records of these topics reach. */
export function stagesFrom(stages: Stage[], topics: Set<string>): Stage[] {
  const reached = new Set(stages.filter(({ inputs }) => inputs.some(({ topic }) => topics.has(topic))))
  for (const stage of reached) for (const { reader } of stage.links) reached.add(reader)
  return [...reached]
}

/** One sentence for each effect of reading records again. Throws where one would count twice without consent. */
export function effectsOfRereading(stages: Stage[], reached: Stage[], consent: Consent): string[] {
  const sinks = reached.flatMap((stage) => stage.sinks)
  const written = reached.flatMap(({ outputs }) => outputs.map(({ topic }) => topic))
  const loops = written.filter((topic) =>
    stages.some(({ inputs }) => inputs.some((each) => each.topic === topic)),
  )
  if (loops.length > 0)
    refuse(
      `the topology reads ${list(loops)}, which it would write again. Rebuild under a new application id and topic`,
    )
  const steps = reached.flatMap(({ stores }) => stores.map(({ name }) => stepOfStore(name)))
  if (steps.length > 0 && !consent.clearState)
    refuse(
      `records that are read again would count twice in ${list(steps)}. Add --clear-state to start from empty state`,
    )

  const guarded = consent.clearDedup ? [] : sinks.filter(({ once }) => once)
  const [upserts, others] = [true, false].map((isUpsert) =>
    sinks.filter((sink) => !guarded.includes(sink) && (sink.kind === 'upsert') === isUpsert),
  )
  const repeated = [...others!.map(targetOf), ...written]
  if (repeated.length > 0 && !consent.allowDuplicates)
    refuse(
      `${list(repeated)} would get each record a second time. Empty it or accept that, and add --allow-duplicates`,
    )
  const isVersioned = (sink: object): boolean => 'version' in sink && sink.version !== undefined
  const say = (names: string[], what: string): string[] =>
    names.length > 0 ? [`${list(names)}: ${what}`] : []
  return [
    ...say(repeated, 'what was written stays, and is written again'),
    ...say(
      guarded.map(targetOf),
      'ids in the dedup log stay, so a record is not written again until its id expires',
    ),
    ...say(upserts!.filter(isVersioned).map(targetOf), 'rows stay, and change only for a higher version'),
    ...say(
      upserts!.filter((sink) => !isVersioned(sink)).map(targetOf),
      'rows stay, and go back to older values until the application has caught up',
    ),
    ...say(
      reached.flatMap(({ steps }) => steps.flatMap((step) => (step.kind === 'mapAsync' ? step.name : []))),
      'its calls are made again',
    ),
  ]
}

function list(names: string[]): string {
  return [...new Set(names)].join(', ')
}

export function refuse(message: string): never {
  throw new MillraceError('RESET_REFUSED', message)
}
