import type { Log, ReadRequest } from '../engine/ports/log.ts'
import { Halt } from '../error.ts'

/** Where the partition now starts, if `error` is the halt for an offset outside it and the log can be asked. */
export async function deletedBelow(
  log: Log,
  { topic, partition }: ReadRequest,
  error: unknown,
): Promise<number> {
  if (!(error instanceof Halt) || error.code !== 'OFFSET_OUT_OF_RANGE') return 0
  return (await log.bounds(topic).catch(() => []))[partition]?.start ?? 0
}
