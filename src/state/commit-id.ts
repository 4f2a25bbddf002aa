/**
 * Names one commit of one task: `<sequence number>.<random part>`. After a failover a sequence number
 * can be used again, and the random part tells the two histories apart.
 */
export type CommitId = `${number}.${string}`

/** What a task's row holds before its first claim, and the id of its empty state. */
export const NO_COMMIT: CommitId = '0.0'

export function sequenceOf(id: CommitId): number {
  return Number.parseInt(id, 10)
}

/** `chance` is uniform in [0, 1). */
export function randomPart(chance: number): string {
  return Math.floor(chance * 2 ** 52).toString(36)
}

export function commitAfter(id: CommitId, random: string): CommitId {
  return `${sequenceOf(id) + 1}.${random}`
}
