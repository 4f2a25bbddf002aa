import type { Format } from '../formats/format.ts'
import { invalidTopology } from './argument.ts'
import type { Node, Source, Topology } from './graph.ts'
import type { RepartitionStep } from './outputs.ts'
import type { Step } from './step.ts'

/** Leads into one input of a step that tells its inputs apart, such as a side of a join. */
export interface PortStep extends Node {
  kind: 'port'
  index: number
  next: [Step]
}

/** What is known of the keys at a place. */
export interface Keys {
  /** Names their type in the plan. */
  name: string
  /** The format whose bytes chose each record's partition. There is none for keys that a step has made. */
  format: Format<unknown> | undefined
  /** Whether records of one key may be in different partitions. */
  areScattered: boolean
  /** The inputs of the stage that brought the records, if a key's partition is the one that it had there. */
  placedBy?: (Source | RepartitionStep)[] | undefined
}

export const MADE_KEYS: Keys = { name: 'computed', format: undefined, areScattered: true }

/** Keys of one layout are in the same partitions. Those that a step has made are placed as text is. */
export function layoutOf({ name }: Keys): string {
  return name === MADE_KEYS.name ? 'text' : name
}

export interface Traits {
  keys: Keys
  /** Whether callbacks see tombstones. */
  nullable: boolean
  /** How far the steps before this place may hold a record back in event time. Windows add it to their grace. */
  delayMs: number
}

/** A point in the graph, at which steps are added. After a merge it stands for several. */
export class Place {
  readonly graph: Topology
  readonly traits: Traits
  /** The step whose results arrive here, and the place that it was added at. */
  readonly last: { step: Step; from: Place } | undefined
  readonly #lists: Step[][]

  constructor(graph: Topology, lists: Step[][], traits: Traits, last?: Place['last']) {
    this.graph = graph
    this.traits = traits
    this.last = last
    this.#lists = lists
  }

  /** Adds a step that hands nothing on. */
  end(step: Step): void {
    for (const list of this.#lists) list.push(step)
  }

  /** Adds a step, and gives the place after it. */
  add(step: Step & Node, changes?: Partial<Traits>): Place {
    this.end(step)
    return this.after(step, changes)
  }

  /** The place after a step that this one has been led into. */
  after(step: Step & Node, changes?: Partial<Traits>): Place {
    return new Place(this.graph, [step.next], { ...this.traits, ...changes }, { step, from: this })
  }

  /** Leads this place into one input of a step. */
  into(step: Step, index: number): void {
    this.end({ kind: 'port', index, next: [step] })
  }

  /** The place at one of a step's lists. */
  at(list: Step[], changes?: Partial<Traits>): Place {
    return new Place(this.graph, [list], { ...this.traits, ...changes })
  }

  /** The place that gets the records of this one and of the other. */
  merge(other: Place): Place {
    if (other.graph !== this.graph) throw invalidTopology('streams of two topologies cannot be combined')
    const [ours, theirs] = [this.traits, other.traits]
    const areScattered = ours.keys.areScattered || theirs.keys.areScattered
    const placedBy = theirs.keys.placedBy && ours.keys.placedBy?.concat(theirs.keys.placedBy)
    return new Place(this.graph, [...this.#lists, ...other.#lists], {
      keys:
        layoutOf(ours.keys) === layoutOf(theirs.keys) ? { ...ours.keys, areScattered, placedBy } : MADE_KEYS,
      nullable: ours.nullable || theirs.nullable,
      delayMs: Math.max(ours.delayMs, theirs.delayMs),
    })
  }
}

/** What streams, tables and groups share: a place that only the builders can reach. */
export class Flow {
  readonly #place: Place

  constructor(place: Place) {
    this.#place = place
  }

  /** Throws unless `flow` is of the class that this is called on. */
  static placeOf(flow: unknown, what = 'it'): Place {
    // biome-ignore-start lint/complexity/noThisInStatic: it is the subclass that was asked for
    if (flow instanceof this) return flow.#place
    throw invalidTopology(`${what} must be a ${this.name}`)
    // biome-ignore-end lint/complexity/noThisInStatic: it is the subclass that was asked for
  }
}

/** The place of a flow that is known to be one. */
export function placeOf(flow: Flow): Place {
  return Flow.placeOf(flow)
}
