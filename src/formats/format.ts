import type { StandardSchemaV1 } from '@standard-schema/spec'

/** How the bytes of a key or a value become a value of type `T`. */
export interface Format<T> {
  /** Part of the plan: state that is keyed through one format cannot be read through another. */
  readonly name: string
  /** Whether callbacks see a tombstone, as `null`. */
  readonly nullable: boolean
  /**
   * Decodes `bytes[start, end)`, or throws, which makes the record a dead letter.
   * The result shares no memory with `bytes` or another result, and keeps no larger string alive.
   */
  decode(bytes: Buffer, start: number, end: number): T
  /** Whether its tombstones only repeat a delete that an earlier record has stated, and are passed over. */
  readonly skipsTombstones?: boolean
  /** The validator of a format that reads plain JSON. A feed types its fields by it. */
  readonly schema?: StandardSchemaV1
  /** For Kafka output. A format that has none can only be read. */
  encoder?(target: EncodingTarget): Encode<T>
}

/** Where encoded bytes go, which names their subject in a schema registry. */
export interface EncodingTarget {
  topic: string
  part: 'key' | 'value'
}

/** Throws for a value that the format cannot hold exactly. A string stands for its UTF-8, and is well formed. */
export type Encode<T> = { bivariant(value: T): Uint8Array | string }['bivariant']
