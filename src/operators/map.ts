import type { MapStep } from '../dsl/stateless.ts'
import { MillraceError } from '../error.ts'
import type { Context, Forward } from './context.ts'
import { returned, settled } from './result.ts'

export function mapValues({ map, nullable }: MapStep, context: Context, forward: Forward): Forward {
  return (value, key, meta) => {
    context.step = 'mapValues'
    const unseen = value === null && !nullable
    forward(unseen ? null : returned(map(value, key, meta), 'mapValues'), key, meta)
  }
}

export function flatMapValues({ kind, map, nullable }: MapStep, context: Context, forward: Forward): Forward {
  return (value, key, meta) => {
    if (value === null && !nullable) return forward(null, key, meta)
    context.step = kind
    for (const each of listOf(map(value, key, meta), kind)) {
      forward(returned(each, kind), key, meta)
      context.step = kind
    }
  }
}

export function peek({ kind, map, nullable }: MapStep, context: Context, forward: Forward): Forward {
  return (value, key, meta) => {
    context.step = kind
    if (value !== null || nullable) settled(map(value, key, meta), kind)
    forward(value, key, meta)
  }
}

export function selectKey({ kind, map, nullable }: MapStep, context: Context, forward: Forward): Forward {
  return (value, key, meta) => {
    if (value === null && !nullable) return
    context.step = kind
    forward(value, returned(map(value, key, meta), kind), meta)
  }
}

export function mapPairs({ kind, map, nullable }: MapStep, context: Context, forward: Forward): Forward {
  return (value, key, meta) => {
    if (value === null && !nullable) return
    context.step = kind
    const result = map(value, key, meta)
    for (const pair of kind === 'map' ? [settled(result, kind)] : listOf(result, kind)) {
      if (!Array.isArray(pair) || pair.length !== 2) {
        throw new MillraceError('CALLBACK_RESULT', `the callback of ${kind} must give [key, value]`)
      }
      forward(returned(pair[1], kind), returned(pair[0], kind), meta)
      context.step = kind
    }
  }
}

/** A string can be iterated too, which is never what was meant. */
function listOf(result: unknown, step: string): Iterable<unknown> {
  settled(result, step)
  if (typeof result === 'object' && result !== null && Symbol.iterator in result) return result as unknown[]
  throw new MillraceError(
    'CALLBACK_RESULT',
    `the callback of ${step} must return an array or another iterable`,
  )
}
