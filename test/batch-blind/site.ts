import { placeOf } from '../../src/dsl/place.ts'
import type { Stream, Table, TopologyBuilder } from '../../src/index.ts'
import type { Random } from '../simulation/world/random.ts'

/** What P4 promises of a stream or a table. It depends on how partitions interleave, which repartitions leave open. */
export interface Promised {
  /** Whether each partition's sequence is fixed. If not, only a stream's set of records is, or a table's last values. */
  isExact: boolean
  /** Whether no repartition lies between it and its sources. */
  isDirect: boolean
}

/** Every operator takes and gives string keys and whole numbers, so that any can follow any other. */
export interface StreamNode extends Promised {
  stream: Stream<string, number>
}

export interface TableNode extends Promised {
  table: Table<string, number>
}

export type Node = StreamNode | TableNode

/**
 * Adds steps to a topology, and gives the streams and tables that they make, or nothing if no input suits it.
 * Every export of a file in `operators/` is one. Its callbacks must not use `random`.
 */
export type Operator = (site: Site) => Node | Node[] | undefined

/** Where one operator is added. */
export class Site {
  readonly t: TopologyBuilder
  /** For its state. No other operator has it. */
  readonly name: string
  readonly random: Random
  readonly #nodes: Node[]
  readonly #partitions: number

  constructor(t: TopologyBuilder, name: string, random: Random, nodes: Node[], partitions: number) {
    this.t = t
    this.name = name
    this.random = random
    this.#nodes = nodes
    this.#partitions = partitions
  }

  /** There is always one that is exact and direct. */
  stream(suits: (node: StreamNode) => boolean = () => true): StreamNode | undefined {
    return this.#pick(this.#nodes.filter((node) => 'stream' in node).filter(suits))
  }

  table(suits: (node: TableNode) => boolean = () => true): TableNode | undefined {
    return this.#pick(this.#nodes.filter((node) => 'table' in node).filter(suits))
  }

  repartitioned({ isExact }: Promised): Promised {
    return { isExact: isExact && this.#partitions === 1, isDirect: false }
  }

  /** For a stateful step, which repartitions if the key has changed. */
  gathered(node: Node): Promised {
    const { areScattered } = placeOf('stream' in node ? node.stream : node.table).traits.keys
    return areScattered ? this.repartitioned(node) : { isExact: node.isExact, isDirect: node.isDirect }
  }

  /** For a step with two inputs. Only records that are in their topics already are sure to meet in order of time. */
  combined(...inputs: Promised[]): Promised {
    const isDirect = inputs.every((input) => input.isDirect)
    return { isExact: isDirect && inputs.every((input) => input.isExact), isDirect }
  }

  /** Favours the latest, so that chains grow long. */
  #pick<T>(nodes: T[]): T | undefined {
    return this.random.chance(0.5) ? nodes.at(-1) : this.random.pick(nodes)
  }
}

/** A fold that shows any change of order where the order is fixed, and else one that order cannot change. */
export function folding({ isExact }: Promised): (total: number, value: number) => number {
  return (total, value) => ((isExact ? 31 : 1) * total + value) % 1_000_003
}
