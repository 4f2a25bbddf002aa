/** Milliseconds on the machine's monotonic clock, which Java's `System.nanoTime` reads too. */
export function now(): number {
  return Number(process.hrtime.bigint()) / 1e6
}
