import type { TopologyBuilder } from '../../src/index.ts'
import type { Random } from '../simulation/world/random.ts'

/** Keys and values are text on both sides, and every topic has one partition. */
export interface Input {
  topic: string
  key: string | null
  value: string | null
  time: number
}

export type Output = [key: string | null, value: string | null, time: number]

/** What one side did with an input. */
export interface Outcome {
  /** By topic. Their names start with `out`, and empty ones are left out. */
  outputs: Record<string, Output[]>
  /** Millrace's dead letters, or the `dropped-records` of Kafka Streams. */
  refused: number
}

interface Sides {
  name: string
  /** The method of the suite's Java class that builds the same topology. */
  java: string
  millrace(t: TopologyBuilder): void
}

/** Random inputs, for which both sides must give the same keys, values and times in the same order. */
export interface Agreement extends Sides {
  input(random: Random): Input[]
  /** Whether each record that Kafka Streams counts as dropped is a dead letter. */
  refusesAlike?: boolean
  /** A difference that is stated in the manual, with the exact rule that turns Millrace's output into the other's. */
  except?: { difference: string; rule(outputs: Output[]): Output[] }
}

/** One input, with all that each side writes to `out`. `name` is the first cell of its row in the manual. */
export interface Difference extends Sides {
  input: Input[]
  streamsGives: Output[]
  millraceGives: Output[]
  /** The codes of Millrace's dead letters, if it has any. */
  deadLetters?: string[]
}

/** The default export of each file in `cases/`. */
export interface Suite {
  /** A class in `java/`. */
  java: string
  agreements: Agreement[]
  differences: Difference[]
}
