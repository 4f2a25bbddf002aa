import type { Wanted } from '../fields-read.ts'
import { parseJson } from '../parse-json.ts'
import { compileReader } from './compile-reader.ts'
import { pickReader } from './pick-reader.ts'
import { MAX_PAYLOAD, type Reader, scan } from './scanner.ts'
import { ShapeLearner } from './shape.ts'

/** A round ends by learning from this many payloads that the compiled reader did not take, and compiling. */
const SAMPLES = 32
/** Each round waits for this many times more such payloads than the one before. */
const GROWTH = 3
const MAX_ROUNDS = 20
/** Once declines outnumber accepts by this many, the reader rests for `REST` payloads. */
const PATIENCE = 16
const REST = 2048

/**
 * Gives what `parseJson` gives, faster for the shapes that it has seen. Its readers only accept
 * or decline, so every error comes from `parseJson`.
 */
export class AdaptiveParser {
  readonly #findWanted: () => Wanted | undefined
  #wanted: Wanted | undefined
  /** For the shapes that the compiled reader does not know, where only some fields are wanted. */
  #picker: Reader | undefined
  #learner = new ShapeLearner()
  #reader: Reader | undefined
  #compiledSize = 0
  #round = 0
  #untilRoundEnds = SAMPLES
  #patience = PATIENCE
  #resting = 0

  /** Fields that are not `wanted` may be left out. */
  constructor(wanted: () => Wanted | undefined = () => undefined) {
    this.#findWanted = wanted
  }

  parse(bytes: Buffer, start: number, end: number): unknown {
    if (this.#resting > 0) {
      this.#resting--
    } else if (this.#reader) {
      const value = scan(this.#reader, bytes, start, end)
      if (value !== undefined) {
        if (this.#patience < PATIENCE) this.#patience++
        return value
      }
      if (--this.#patience === 0) this.#rest(REST)
    }
    const isCounted = this.#round < MAX_ROUNDS && end - start <= MAX_PAYLOAD
    if (isCounted && this.#untilRoundEnds <= SAMPLES) return this.#learn(parseJson(bytes, start, end))
    if (isCounted) this.#untilRoundEnds--
    return (this.#picker && scan(this.#picker, bytes, start, end)) ?? parseJson(bytes, start, end)
  }

  #rest(payloads: number): void {
    this.#resting = payloads
    this.#patience = PATIENCE
  }

  #learn(value: unknown): unknown {
    if (this.#round === 0 && this.#untilRoundEnds === SAMPLES) {
      this.#wanted = this.#findWanted()
      this.#picker = this.#wanted && pickReader(this.#wanted)
    }
    this.#learner.learn(value, this.#wanted)
    if (--this.#untilRoundEnds === 0) this.#endRound()
    return value
  }

  #endRound(): void {
    this.#untilRoundEnds = SAMPLES * GROWTH ** ++this.#round
    if (this.#learner.size !== this.#compiledSize) this.#compile()
    if (this.#learner.full) {
      // Start afresh, so that shapes of the past do not keep out those of the present.
      this.#learner = new ShapeLearner()
      this.#compiledSize = 0
    }
  }

  #compile(): void {
    try {
      this.#reader = compileReader(this.#learner.shape, this.#wanted)
    } catch (error) {
      // Node was started with --disallow-code-generation-from-strings.
      if (!(error instanceof EvalError)) throw error
      this.#round = MAX_ROUNDS
    }
    this.#compiledSize = this.#learner.size
    this.#rest(0)
  }
}
