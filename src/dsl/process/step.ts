import { invalidTopology, requireCallback, requireName, requireOptions } from '../argument.ts'
import { durationMs } from '../duration.ts'
import type { Node, StoreSpec } from '../graph.ts'
import { addHold } from '../hold.ts'
import { gathered } from '../outputs.ts'
import { MADE_KEYS, type Place } from '../place.ts'
import type { Step } from '../step.ts'
import { historyStores, requireStepName, storeAt, timerStore, versioningOf } from '../stored.ts'
import type { Outputs, Processor, Stores, TimerClock } from './processor.ts'
import type { StoreDeclaration } from './stores.ts'

export type UntypedProcessor = Processor<unknown, unknown, unknown, Outputs, Stores>

/** A store that a processor has declared. */
export interface ProcessorStore {
  /** As the processor knows it, and as the plan does. */
  field: string
  name: string
  kind: StoreDeclaration['kind']
  keepMs: number
}

export interface ProcessStep extends Node {
  kind: 'process'
  name: string
  processor: UntypedProcessor
  declared: ProcessorStore[]
  /** In the order of `branches`. */
  outputs: { field: string; hasOwnKeys: boolean }[]
  branches: Step[][]
  ticks: { everyMs: number; clock: TimerClock } | undefined
  nullable: boolean
}

const OPTIONS = ['state', 'stores', 'outputs', 'onDeadLetter', 'onRecord', 'onTimer', 'punctuate']

/** Gives the place of each output by its name. `spanMs` is how far ahead its timers are known to be set. */
export function addProcess(
  from: Place,
  name: string,
  processor: UntypedProcessor,
  spanMs = 0,
): [string, Place][] {
  requireStepName(name, 'process')
  requireOptions(processor, OPTIONS, `process ${name}`)
  const { state, onRecord, onTimer } = processor
  requireCallback(onRecord, `the onRecord of ${name}`)
  if (onTimer !== undefined) requireCallback(onTimer, `the onTimer of ${name}`)
  if (state !== undefined) {
    requireOptions(state, ['initial', 'version', 'migrate'], `the state of ${name}`)
    requireCallback(state.initial, `the initial state of ${name}`)
  }
  const place = gathered(from, name)
  addHold(place, name, processor.onDeadLetter)
  const declared = Object.entries(processor.stores ?? {}).map(([field, store]) => declare(name, field, store))
  const outputs = outputsOf(name, processor.outputs ?? {})
  const ticks = ticksOf(name, processor.punctuate)
  const waits = onTimer !== undefined || ticks?.clock === 'event'
  const step: ProcessStep = {
    kind: 'process',
    ...{ name, processor, declared, outputs, ticks, nullable: place.traits.nullable },
    stores: [
      storeAt(place, name, 'process', versioningOf(name, state ?? {})),
      // Timers that are pending outlive a deploy without onTimer, and fire when it is back.
      ...['timers', 'wall-timers'].map((role) => timerStore(`${name}::${role}`)),
      storeAt(place, `${name}::ids`, 'timer ids'),
      ...declared.flatMap((store) => specsOf(store, processor.stores![store.field]!)),
    ],
    time: waits || declared.some(({ keepMs }) => keepMs > 0) ? { waits, spanMs } : undefined,
    branches: outputs.map(() => []),
    next: [],
  }
  place.end(step)
  return outputs.map(({ field, hasOwnKeys }, index) => [
    field,
    place.at(step.branches[index]!, { nullable: false, ...(hasOwnKeys && { keys: MADE_KEYS }) }),
  ])
}

function declare(step: string, field: string, store: StoreDeclaration): ProcessorStore {
  const what = `store ${field} of ${step}`
  requireName(field, `the name of a store of ${step}`)
  if (typeof store?.kind !== 'string') {
    throw invalidTopology(
      `${what} must be made by keyValueStore, windowStore, sessionStore or versionedStore`,
    )
  }
  const { kind, ...options } = store
  const isKept = kind !== 'key-value'
  requireOptions(options, [...(isKept ? ['keep'] : []), 'version', 'migrate'], what)
  return {
    field,
    name: `${step}:${field}`,
    kind,
    keepMs: isKept ? durationMs(store.keep, `the keep of ${what}`) : 0,
  }
}

function specsOf({ name, kind }: ProcessorStore, declaration: StoreDeclaration): StoreSpec[] {
  const versioning = versioningOf(name, declaration)
  const entries = {
    name,
    kind: `${kind} store`,
    keyFormat: 'own',
    isOrdered: kind !== 'versioned',
    versioning,
  }
  if (kind === 'versioned') return [entries, ...historyStores(entries)]
  return kind === 'key-value' ? [entries] : [entries, timerStore(`${name}:expiry`)]
}

function outputsOf(name: string, outputs: Outputs): ProcessStep['outputs'] {
  return Object.entries(outputs).map(([field, output]) => {
    if (typeof output?.hasOwnKeys === 'boolean') return { field, hasOwnKeys: output.hasOwnKeys }
    throw invalidTopology(`output ${field} of ${name} must be made by output() or keyedOutput()`)
  })
}

function ticksOf(name: string, punctuate: UntypedProcessor['punctuate']): ProcessStep['ticks'] {
  if (punctuate === undefined) return undefined
  const what = `the punctuate of ${name}`
  requireOptions(punctuate, ['every', 'clock', 'run'], what)
  requireCallback(punctuate.run, `run in ${what}`)
  const { every, clock = 'event' } = punctuate
  if (clock !== 'event' && clock !== 'wall')
    throw invalidTopology(`the clock in ${what} must be 'event' or 'wall'`)
  return { everyMs: durationMs(every, `every in ${what}`), clock }
}
