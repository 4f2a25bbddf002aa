import type { Node } from '../graph.ts'

/** Which sides give a result without a partner: none, the left, or both. */
export type JoinType = 'join' | 'leftJoin' | 'outerJoin'

/** What the step of any join has. */
export interface Join extends Node {
  type: JoinType
  name: string
  joiner: (left: unknown, right: unknown, key: unknown, meta?: unknown) => unknown
}

/** A join as it was asked for. */
export type JoinCall = Pick<Join, 'type' | 'name' | 'joiner'>

/** What every join takes whose inputs must have a key in the same partition. */
export interface PartitionOptions {
  /** `false` goes on although the producers of its topics place keys differently, and records miss each other. */
  verifyPartitions?: boolean
}

export function titleOf({ type, name }: JoinCall): string {
  return `${type} ${name}`
}
