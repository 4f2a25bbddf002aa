import type { Position, Registration } from './ports/ledger.ts'

/** Where a task starts in each of its stage's topics that it has no position in yet. */
export function missingPositions(
  topics: string[],
  partition: number,
  known: Record<string, Position> | undefined,
  start: Registration['start'],
): Record<string, Position> {
  const starts = topics.flatMap((topic) => {
    const position = known && Object.hasOwn(known, topic) ? undefined : start(topic, partition)
    return position ? [[topic, position] as const] : []
  })
  return Object.fromEntries(starts)
}
