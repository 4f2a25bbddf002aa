import { invalidTopology } from '../dsl/argument.ts'
import type { InputRole, Node, Root, Source, StoreSpec, Topology } from '../dsl/graph.ts'
import type { RepartitionStep, ToStep } from '../dsl/outputs.ts'
import { type SinkStep, targetOf } from '../dsl/sinks.ts'
import type { Step } from '../dsl/step.ts'
import { connectStages } from './links.ts'

/** A topic that a stage reads: a source, or the far end of a repartition. */
export interface StageInput extends InputRole {
  topic: string
  source: Source | undefined
  repartition: RepartitionStep | undefined
  next: Step[]
  /** Whether it moves the stage's event time. */
  isTimed: boolean
  /** Whether it brings back records that have been through this stage. */
  isBack: boolean
  /** Whether its writers say when they have caught up, since a stage waits for that, here or downstream. */
  hearsLevel: boolean
}

/** A repartition, as the stage that writes it sees it. */
export interface Link {
  step: RepartitionStep
  reader: Stage
  input: StageInput
  /** Whether the reader must learn how far each writing task has come in event time. */
  sendsTime: boolean
  /** Whether what it carries may come back to the writing stage. */
  isOnCycle: boolean
  /** That of the reader's plan, once it is deployed. */
  sortsKeys?: boolean | undefined
}

/** The part of a topology that one task runs on one partition number. */
export interface Stage {
  /** Its first topic, or its root. */
  name: string
  inputs: StageInput[]
  root: Root | undefined
  /** All of them, the repartitions that it writes included. */
  steps: Step[]
  stores: StoreSpec[]
  sinks: SinkStep[]
  outputs: ToStep[]
  links: Link[]
  /** Whether a step here or downstream depends on event time. */
  usesTime: boolean
}

type Entry = Source | RepartitionStep | Root

/** Splits a topology into stages, and refuses one that cannot run. */
export function splitStages(topology: Topology): Stage[] {
  if (topology.sources.length + topology.roots.length === 0) {
    throw invalidTopology(`${topology.id} reads nothing: add t.stream(topic, { value })`)
  }
  const stages = groupEntries(topology).map(stageOf)
  checkNames(stages, topology.retired)
  checkDedupLogs(stages)
  stages.forEach(checkHoldIsReached)
  connectStages(stages)
  return stages
}

/** The steps from a list on, as far as each repartition. */
export function stepsFrom(list: Step[], found: Set<Step> = new Set()): Set<Step> {
  for (const step of list) if (!found.has(step)) stepsFrom(stepsAfter(step), found.add(step))
  return found
}

/** Those that a step hands records to, within its stage. */
export function stepsAfter(step: Step): Step[] {
  return step.kind === 'repartition' || !('next' in step) ? [] : [...(step.branches ?? []), step.next].flat()
}

/** Entries whose records meet at a step must be in one task. At a repartition they meet only in its topic. */
function groupEntries({ sources, roots }: Topology): Entry[][] {
  const entries = new Set<Entry>([...sources, ...roots])
  let groups: { entries: Entry[]; steps: Set<Step> }[] = []
  for (const entry of entries) {
    const steps = stepsFrom(entry.next)
    for (const step of steps) if (step.kind === 'repartition' && steps.delete(step)) entries.add(step)
    const met = groups.filter((group) => !group.steps.isDisjointFrom(steps))
    const joined = {
      entries: [...met.flatMap((group) => group.entries), entry],
      steps: met.reduce((all, group) => all.union(group.steps), steps),
    }
    groups = [...groups.filter((group) => !met.includes(group)), joined]
  }
  return groups.map((group) => group.entries)
}

function stageOf(entries: Entry[]): Stage {
  const steps = [...stepsFrom(entries.flatMap((entry) => entry.next))]
  const topics = entries.filter((entry) => 'topic' in entry)
  const root = entries.find((entry): entry is Root => !('topic' in entry))
  const hasStream = topics.some(({ isTable }) => !isTable)
  const inputs = topics.map((entry): StageInput => {
    const { topic, isTable, loadsFirst, next } = entry
    const [source, repartition] = 'kind' in entry ? [undefined, entry] : [entry, undefined]
    return {
      topic,
      source,
      repartition,
      next,
      isTable,
      loadsFirst,
      isTimed: !(isTable && hasStream),
      isBack: false,
      hearsLevel: false,
    }
  })
  return {
    name: root?.name ?? inputs[0]!.topic,
    inputs,
    root,
    steps,
    stores: steps.flatMap((step) => (step as Node).stores ?? []),
    sinks: steps.filter((step): step is SinkStep => !('next' in step) && step.kind !== 'to'),
    outputs: steps.filter((step) => step.kind === 'to'),
    links: [],
    usesTime: steps.some((step) => (step as Node).time !== undefined),
  }
}

function checkNames(stages: Stage[], retired: string[]): void {
  const inputs = stages.flatMap((stage) => stage.inputs)
  const repartitions = inputs.flatMap(({ repartition }) => repartition?.name ?? [])
  const stores = stages.flatMap((stage) => stage.stores.map((store) => store.name))
  const roots = stages.flatMap(({ root }) => root?.name ?? [])
  const topic = firstRepeat(inputs.flatMap(({ source }) => source?.topic ?? []))
  if (topic !== undefined) {
    throw invalidTopology(`${topic} is read twice: keep the stream in a variable and add both steps to it`)
  }
  for (const names of [stores, repartitions, roots]) {
    const name = firstRepeat([...names, ...new Set(retired)])
    if (name === undefined) continue
    throw invalidTopology(`the name ${name} is used twice: each stateful or retired step needs its own`)
  }
  for (const { steps } of stages) {
    const holds = steps.filter((step) => step.kind === 'hold').map(({ name }) => name.replace(/\.held$/, ''))
    if (holds.length < 2) continue
    throw invalidTopology(
      `${holds.join(' and ')} run in the same tasks, where one 'hold-key' serves all: remove the others`,
    )
  }
  const written = stages.flatMap((stage) => stage.outputs.map((output) => output.topic))
  const used = new Set([...written, ...inputs.flatMap(({ source }) => source?.topic ?? [])])
  const own = inputs.find(({ repartition, topic }) => repartition && used.has(topic))
  if (own) throw invalidTopology(`${own.topic} is a repartition topic, which only Millrace reads and writes`)
}

/** A record that reached two steps with one log would be its own duplicate at the second. */
function checkDedupLogs(stages: Stage[]): void {
  const uses = stages.flatMap((stage) =>
    stage.sinks.filter(({ once }) => once).map((step) => ({ stage, step })),
  )
  for (const [name, sharing] of Map.groupBy(uses, ({ step }) => step.once!.name)) {
    const targets = new Set(sharing.map(({ step }) => targetOf(step)))
    if (targets.size === 1 && new Set(sharing.map(({ stage }) => stage)).size === sharing.length) continue
    throw invalidTopology(
      `the once name ${name} is used twice: give each step its own, unless they write one table from separate streams`,
    )
  }
}

/** The steps that follow one of these kinds. */
export function stepsBehind({ steps }: Stage, ...kinds: Step['kind'][]): Set<Step> {
  return stepsFrom(steps.filter(({ kind }) => kinds.includes(kind)).flatMap(stepsAfter))
}

/** Keys are held as records are read, which is too early for those whose calls have begun. */
function checkHoldIsReached(stage: Stage): void {
  if (
    !stepsBehind(stage, 'mapAsync')
      .values()
      .some(({ kind }) => kind === 'hold')
  )
    return
  throw invalidTopology(
    "'hold-key' cannot hold the results of a mapAsync in the same tasks: put a repartition between them",
  )
}

function firstRepeat(names: string[]): string | undefined {
  return names.find((name, index) => names.indexOf(name) !== index)
}

/** What its dead letters and pauses may give as their topic. */
export function namesOf({ name, inputs }: Stage): string[] {
  return [...new Set([name, ...inputs.map(({ topic }) => topic)])]
}
