import { setTimeout as sleep } from 'node:timers/promises'

export interface EventuallyOptions {
  timeoutMs?: number
  intervalMs?: number
  /** Ends the wait at once, with the signal's reason. */
  signal?: AbortSignal
}

/**
 * Calls `condition` until it neither throws nor returns `false` or `null`, and returns its result.
 * `undefined` passes, so that a body of assertions is a condition too.
 */
export async function eventually<T>(
  condition: () => T | Promise<T>,
  { timeoutMs = 60_000, intervalMs = 25, signal }: EventuallyOptions = {},
): Promise<Exclude<T, false | null>> {
  const deadline = performance.now() + timeoutMs
  for (;;) {
    signal?.throwIfAborted()
    try {
      const result = await condition()
      if (result !== false && result !== null) return result as Exclude<T, false | null>
      throw new Error(`Still ${result} after ${timeoutMs} ms: ${condition}`)
    } catch (error) {
      if (performance.now() > deadline) throw error
    }
    await sleep(intervalMs)
  }
}
