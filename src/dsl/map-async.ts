import { invalidTopology, requireCallback, requireOptions } from './argument.ts'
import { type Duration, durationMs } from './duration.ts'
import type { Callback, Meta, Node, Untyped } from './graph.ts'
import { repartitionStep, through } from './outputs.ts'
import type { Place } from './place.ts'
import { requireStepName, storeAt } from './stored.ts'

/** What the callback of `mapAsync` learns of its record and of this attempt. */
export interface CallMeta extends Meta {
  /** Aborts at the timeout, and when the task closes. */
  readonly signal: AbortSignal
  /** A UUID that is the same for every attempt at this input, on any worker. */
  readonly idempotencyKey: string
  /** From 1. It starts again when the task is reopened. */
  readonly attempt: number
}

/** The callback of `mapAsync`. */
export type AsyncCallback<V, K, R> = (value: V, key: K, meta: CallMeta) => PromiseLike<R>

/** What `onError` learns beside the error. */
export interface CallFailure {
  readonly attempt: number
  /** The HTTP status, if the error or its `response` has one. */
  readonly status: number | undefined
  readonly isTimeout: boolean
}

/** `'dead-letter'` blames the record. The others blame the service, so the call is made until it succeeds. */
export type Verdict = 'dead-letter' | 'retry' | { retryAfter: Duration }

/** How the calls of `mapAsync` are made. Limits hold for one worker over all its tasks, unless they say otherwise. */
export interface AsyncOptions<K, V> {
  /** The most calls in flight: 16 unless given. */
  concurrency?: number
  /** What keeps calls in order, in place of the record's key. `null` waits for no other call. */
  orderBy?: Callback<V, K, NonNullable<unknown> | null>
  /** For one attempt: `'30s'` unless given. */
  timeout?: Duration
  /** Attempts a second, for all workers together. */
  rate?: number
  /** Says whose fault a failure is. `undefined` leaves that to the default rules. */
  onError?: (error: unknown, failure: CallFailure) => Verdict | undefined
  /** How often at least a call fails, while others succeed, before it is a dead letter: 5 unless given. */
  attempts?: number
  /** Input stops at so many unfinished records: 10,000 unless given, or four times the concurrency if that is more. */
  maxPending?: number
  /** A task's input stops at so many unfinished records of one key: 1,000 unless given. */
  maxPerKey?: number
}

export interface MapAsyncStep extends Node {
  kind: 'mapAsync'
  name: string
  /** Keeps the idempotency keys of two applications apart. */
  application: string
  call: AsyncCallback<unknown, unknown, unknown>
  nullable: boolean
  /** Whether its records come from a `RouteCallsStep`. */
  isRouted: boolean
  concurrency: number
  timeoutMs: number
  rate: number | undefined
  onError: AsyncOptions<unknown, unknown>['onError']
  attempts: number
  maxPending: number
  maxPerKey: number
}

/** Leads into the repartition of a `mapAsync`: each record is keyed by its lane, and takes its own key and position along. */
export interface RouteCallsStep extends Node {
  kind: 'routeCalls'
  name: string
  orderBy: Untyped | undefined
  nullable: boolean
}

const OPTIONS = [
  'concurrency',
  'orderBy',
  'timeout',
  'rate',
  'onError',
  'attempts',
  'maxPending',
  'maxPerKey',
]

export function addMapAsync<K, V>(
  from: Place,
  name: string,
  call: unknown,
  options: AsyncOptions<K, V>,
): Place {
  requireStepName(name, 'mapAsync')
  if (typeof call !== 'function') throw invalidTopology(`the callback of mapAsync ${name} must be a function`)
  requireOptions(options, OPTIONS, `mapAsync ${name}`)
  const { orderBy, onError } = options
  if (orderBy !== undefined) requireCallback(orderBy, `the orderBy of ${name}`)
  if (onError !== undefined) requireCallback(onError, `the onError of ${name}`)
  const { keys, nullable } = from.traits
  const isRouted = orderBy !== undefined || keys.areScattered
  const place = isRouted ? routed(from, name, orderBy as Untyped | undefined) : from
  const step: MapAsyncStep = {
    kind: 'mapAsync',
    name,
    application: from.graph.id,
    call: call as MapAsyncStep['call'],
    nullable,
    isRouted,
    onError,
    ...limitsOf(name, options),
    stores: [
      { ...storeAt(place, name, 'calls'), isOrdered: true },
      { name: `${name}:tickets`, kind: 'counter', keyFormat: 'text' },
    ],
    next: [],
  }
  return place.add(step, { nullable: false, ...(orderBy && { keys: { ...keys, areScattered: true } }) })
}

function routed(from: Place, name: string, orderBy: Untyped | undefined): Place {
  const keyed = from.add({ kind: 'routeCalls', name, orderBy, nullable: from.traits.nullable, next: [] })
  return through(keyed, repartitionStep(keyed, name, { needsKey: false }))
}

function limitsOf<K, V>(
  name: string,
  options: AsyncOptions<K, V>,
): Pick<MapAsyncStep, 'concurrency' | 'timeoutMs' | 'rate' | 'attempts' | 'maxPending' | 'maxPerKey'> {
  const whole = (option: keyof typeof options, fallback: number, least = 1): number => {
    const value = (options[option] ?? fallback) as number
    if (Number.isSafeInteger(value) && value >= least) return value
    throw invalidTopology(`the ${option} of ${name} must be a whole number, ${least} or more`)
  }
  const { rate, timeout = '30s' } = options
  if (rate !== undefined && !(Number.isFinite(rate) && rate > 0))
    throw invalidTopology(`the rate of ${name} must be a number of calls a second, above 0`)
  const concurrency = whole('concurrency', 16)
  return {
    concurrency,
    timeoutMs: durationMs(timeout, `the timeout of ${name}`),
    rate,
    attempts: whole('attempts', 5, 2),
    maxPending: whole('maxPending', Math.max(10_000, 4 * concurrency)),
    maxPerKey: whole('maxPerKey', 1000),
  }
}
