import type { Options } from '../options.ts'
import type { Servers } from '../servers.ts'

/** Uses an interface at one size, checks what it gives, and returns the seconds of each part by name. */
export type Timing = (size: number, servers: Servers, options: Options) => Promise<Record<string, number>>

export async function secondsOf(work: () => Promise<unknown>): Promise<number> {
  const began = performance.now()
  await work()
  return (performance.now() - began) / 1000
}
