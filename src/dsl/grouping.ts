import type { Fold } from './aggregates.ts'
import { gathered, type RepartitionStep, repartitionStep, through } from './outputs.ts'
import type { Place } from './place.ts'
import { addMap } from './stateless.ts'
import { requireStepName } from './stored.ts'

/** Gives the place at which a fold gets all the records of each key. */
export type Grouping = (fold: Pick<Fold, 'kind' | 'name'>) => Place

/** Where the keys are scattered, each fold has a repartition topic of its own name. */
export function groupingByKey(place: Place): Grouping {
  return ({ kind, name }) => gathered(place, name, { carries: kind === 'count' ? 'keys' : 'records' })
}

/** The folds share one repartition topic. */
export function groupingBy(from: Place, name: string, key: unknown): Grouping {
  requireStepName(name, 'groupBy')
  const keyed = addMap(from, 'selectKey', key)
  const step: RepartitionStep = repartitionStep(keyed, name, { carries: 'keys' })
  let place: Place | undefined
  return ({ kind }) => {
    if (kind !== 'count') step.carries = 'records'
    place ??= through(keyed, step)
    return place
  }
}
