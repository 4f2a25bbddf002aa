import { parseJson } from '../parse-json.ts'
import { compileReader } from './compile-reader.ts'
import { MAX_PAYLOAD, type Reader, scan } from './scanner.ts'
import { ShapeLearner } from './shape.ts'

/** A round ends by learning from this many payloads that took the general path, and compiling. */
const SAMPLES = 32
/** Each round waits for this many times more such payloads than the one before. */
const GROWTH = 3
const MAX_ROUNDS = 20
/** Once declines outnumber accepts by this many, the reader rests for `REST` payloads. */
const PATIENCE = 16
const REST = 2048

/**
 * Gives what `parseJson` gives, faster for the shapes that it has seen. The compiled reader only accepts
 * or declines, so every error comes from `parseJson`.
 */
export class AdaptiveParser {
  readonly #wanted: () => ReadonlySet<string> | undefined
  #learner = new ShapeLearner()
  #reader: Reader | undefined
  #compiledSize = 0
  #round = 0
  #untilRoundEnds = SAMPLES
  #patience = PATIENCE
  #resting = 0

  /** Fields of the outermost object that are not `wanted` may be left out. */
  constructor(wanted: () => ReadonlySet<string> | undefined = () => undefined) {
    this.#wanted = wanted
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
    const value = parseJson(bytes, start, end)
    if (this.#round < MAX_ROUNDS && end - start <= MAX_PAYLOAD) this.#observe(value)
    return value
  }

  #rest(payloads: number): void {
    this.#resting = payloads
    this.#patience = PATIENCE
  }

  #observe(value: unknown): void {
    if (--this.#untilRoundEnds >= SAMPLES) return
    this.#learner.learn(value)
    if (this.#untilRoundEnds > 0) return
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
      this.#reader = compileReader(this.#learner.shape, this.#wanted())
    } catch (error) {
      // Node was started with --disallow-code-generation-from-strings.
      if (!(error instanceof EvalError)) throw error
      this.#round = MAX_ROUNDS
    }
    this.#compiledSize = this.#learner.size
    this.#rest(0)
  }
}
