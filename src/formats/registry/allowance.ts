import { MillraceError } from '../../error.ts'
import { MAX_DEPTH } from '../parse-json.ts'

const FREE_VALUES = 100_000
const VALUES_PER_BYTE = 32

/** Bounds what one payload decodes to. In Avro and Protobuf, a few bytes can stand for any number of values. */
export class Allowance {
  #values = 0
  #depth = 0

  /** Starts on a payload of `length` bytes. */
  reset(length: number): void {
    this.#values = FREE_VALUES + VALUES_PER_BYTE * length
    this.#depth = 0
  }

  /** Starts on a container of `count` values. */
  enter(count: number): void {
    this.#values -= count + 1
    if (this.#values < 0) throw overLimit(`holds more than ${VALUES_PER_BYTE} values for each of its bytes`)
    if (++this.#depth > MAX_DEPTH) throw overLimit(`nests deeper than ${MAX_DEPTH} levels`)
  }

  leave(): void {
    this.#depth--
  }
}

function overLimit(what: string): MillraceError {
  return new MillraceError('PAYLOAD_LIMIT', `The payload ${what}. Make it smaller or flatter.`)
}
