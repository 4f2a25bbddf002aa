import type { ConnectSchema } from '../connect-schema.ts'
import type { SchemaSource, SchemaType } from './client.ts'

/** One schema language. */
export interface Dialect {
  /** The name of its format's function. */
  name: string
  type: SchemaType
  /** Throws if the schema is not valid. */
  compile(source: SchemaSource): CompiledSchema
}

/** Reads and writes what follows the header of the wire format. */
export interface CompiledSchema {
  read(bytes: Buffer, start: number, end: number): unknown
  /** Its results start with `header`. */
  writer(header: Buffer): (value: unknown) => Uint8Array
  /** What Kafka Connect's converter noted in the schema. */
  connect?: ConnectSchema
}
