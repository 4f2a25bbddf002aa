import type { Stage } from './stages.ts'

/** Those of `some` that get no records from the others, by repartitions or topics, except on a cycle. */
export function firstOf(some: Stage[], stages: Stage[]): Stage[] {
  const readersOf = ({ links, outputs }: Stage): Stage[] => {
    const written = [...links.map(({ step }) => step), ...outputs].map(({ topic }) => topic)
    return stages.filter(({ inputs }) => inputs.some(({ topic }) => written.includes(topic)))
  }
  const reach = some.map((stage) => {
    const found = new Set([stage])
    for (const each of found) for (const reader of readersOf(each)) found.add(reader)
    return found
  })
  return some.filter((stage, own) =>
    some.every((other, at) => !reach[at]!.has(stage) || reach[own]!.has(other)),
  )
}
