import type { Topology } from '../../src/index.ts'
import { type Stage, splitStages } from '../../src/plan/stages.ts'

/**
 * Whether a step that only sources feed depends on time that a repartition moves too, since a later step has put
 * them in one stage. Its results then depend on how the two interleave, of which P4 promises nothing.
 */
export function sharesTime(topology: Topology): boolean {
  return splitStages(topology).some(({ inputs, steps, links }: Stage) => {
    const fed = new Set(inputs.flatMap(({ repartition }) => repartition?.next ?? []))
    for (const step of fed) {
      if (step.kind !== 'repartition')
        for (const next of [step.next ?? [], step.branches ?? []].flat(2)) fed.add(next)
    }
    const usesTime = (step): boolean =>
      step.time || links.some((link) => link.step === step && link.sendsTime)
    return fed.size > 0 && steps.some((step) => !fed.has(step) && usesTime(step))
  })
}
