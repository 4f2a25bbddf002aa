import type { Strain } from './sink-gauge.ts'

export type State = 'healthy' | 'slowed' | 'paused' | 'recovering' | 'halted'
export type Bottleneck = 'source' | 'processing' | 'service' | 'sink'

export interface Cause {
  cause: string
  bottleneck: Bottleneck
}

export interface Condition extends Cause {
  state: State
}

/** All that decides a worker's state. Where several tasks show a sign, it is that of the first. */
export interface Signs {
  halt: Cause | undefined
  isSinkDown: boolean
  /** A task that has failed too often in a row. */
  stuck: Cause | undefined
  /** A partition that an operator has paused. */
  paused: string | undefined
  /** Why a `mapAsync` stands still, and why one goes slower than it may. */
  servicePause?: string | undefined
  serviceStrain?: string | undefined
  isRamping: boolean
  strain: Strain | undefined
  /** A partition whose oldest queued record has waited too long. */
  overdue: { partition: string; isRateLimited: boolean } | undefined
  /** Whether a task is behind, other than by its rate limit. */
  isBehind: boolean
  /** Whether full batches mostly wait for the commit before them. */
  isWaitingForSink: boolean
  /** Whether a task takes no input until some of its calls have ended. */
  isWaitingForCalls?: boolean
}

const STRAINS: Record<Strain, string> = {
  throttling: 'Postgres is short of locks or connections',
  latency: 'commits take much longer than their size explains',
  saturation: 'Postgres is always busy with slow commits, and full batches wait for it',
}

/** A worker's state is the gravest that any sign calls for. */
export function conditionOf(signs: Signs): Condition {
  const { halt, stuck, paused, servicePause, serviceStrain, strain, overdue } = signs
  const ofSink = (state: State, cause: string): Condition => ({ state, cause, bottleneck: 'sink' })
  const busiest = signs.isWaitingForSink ? 'sink' : signs.isWaitingForCalls ? 'service' : 'processing'
  if (halt) return { state: 'halted', ...halt }
  if (signs.isSinkDown) return ofSink('paused', 'Postgres cannot be reached')
  if (stuck) return { state: 'paused', ...stuck }
  if (paused) return { state: 'paused', cause: `an operator has paused ${paused}`, bottleneck: 'source' }
  if (servicePause) return { state: 'paused', cause: servicePause, bottleneck: 'service' }
  if (signs.isRamping) return ofSink('recovering', 'Postgres takes writes again')
  if (strain) return ofSink('slowed', STRAINS[strain])
  if (serviceStrain) return { state: 'slowed', cause: serviceStrain, bottleneck: 'service' }
  if (overdue) {
    const cause = `the oldest queued record of ${overdue.partition} has waited too long`
    return { state: 'slowed', cause, bottleneck: overdue.isRateLimited ? 'source' : busiest }
  }
  return {
    state: 'healthy',
    cause: 'no pressure is left',
    bottleneck: signs.isBehind || signs.isWaitingForCalls ? busiest : 'source',
  }
}
