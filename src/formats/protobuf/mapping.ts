/** Between the values of one Protobuf type, as protobufjs has them, and exact plain values. */
export interface Mapping<Raw = never> {
  toPlain(raw: Raw): unknown
  /** Throws `Unencodable` for a value that would not read back the same. */
  fromPlain(value: unknown, depth: number): unknown
}
