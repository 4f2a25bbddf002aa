import type { ReadRequest } from '../../engine/ports/log.ts'
import { Halt } from '../../error.ts'

/** The halt for a batch that cannot be read. `origin` names where it came from, `offset` is its first. */
export function badBatch(origin: string, offset: number, reason: string): Halt {
  return new Halt(
    'BAD_BATCH',
    `The record batch at offset ${offset} of ${origin} cannot be read: ${reason}. ` +
      'Restore it from a sound copy, or delete the records up to its end and accept their loss.',
  )
}

/** Where a subscription's batches come from, as `badBatch` names it. */
export function originOf({ topic, partition }: ReadRequest): string {
  return `partition ${partition} of the topic "${topic.name}"`
}
