/** How the bytes of a key or a value become a value of type `T`. */
export interface Format<T> {
  /** Part of the plan: state that is keyed through one format cannot be read through another. */
  readonly name: string
  /** Whether callbacks see a tombstone, as `null`. */
  readonly nullable: boolean
  /**
   * Decodes `bytes[start, end)`, or throws, which makes the record a dead letter.
   * The result shares no memory with `bytes` and keeps no larger string alive.
   */
  decode(bytes: Buffer, start: number, end: number): T
}
