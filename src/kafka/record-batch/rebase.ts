import { FIELD } from './layout.ts'

/** A copy of a batch that starts at another offset, as a broker stores it. The checksum does not cover that field. */
export function rebased(batch: Buffer, baseOffset: number): Buffer {
  const copy = Buffer.from(batch)
  copy.writeBigInt64BE(BigInt(baseOffset), FIELD.baseOffset)
  return copy
}
