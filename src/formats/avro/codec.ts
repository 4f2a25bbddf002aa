import type { Input } from './input.ts'
import type { Output } from './output.ts'

/** Reads and writes the values of one Avro type. */
export interface Codec {
  read(input: Input): unknown
  /** Throws `Unencodable` for a value that would not read back the same. */
  write(output: Output, value: unknown): void
  /** For a container in a union: whether it is the branch for `value`, judged without looking inside. */
  suits?(value: unknown): boolean
}
