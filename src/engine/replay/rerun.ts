import { ValueCodec } from '../../state/value-codec.ts'

/**
 * How to replay a dead letter whose unit was kept, such as a late record or a rejected row. Running its record
 * through the whole stage again would repeat the effects that it has had.
 */
export type Rerun =
  /** Only stateless steps lie before `step`, so they run again, and their `nth` result for it is let through. */
  | { step: string; nth: number }
  /** What arrived at the `place`th step of that name is given to it again. */
  | { step: string; place: number; key: unknown; value: unknown; time: number }
  /** What a step had kept of the record for later is given to it again. */
  | { step: string; item: unknown }
  /** Why it cannot be done. */
  | { obstacle: string }

const codec = new ValueCodec()

export function encodeRerun(rerun: Rerun): Buffer {
  try {
    return codec.toBuffer(rerun)
  } catch {
    return codec.toBuffer({ obstacle: 'its value was not one that state can hold' })
  }
}

export function decodeRerun(bytes: Buffer): Rerun {
  return codec.fromBuffer(bytes) as Rerun
}
