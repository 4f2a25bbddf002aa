/**
 * How long to wait after so many failures in a row. `chance` is uniform in [0, 1), and keeps workers from
 * retrying in step.
 */
export function backoffMs(failures: number, chance: number): number {
  return Math.min(25 * 2 ** failures, 1000) * (0.5 + chance / 2)
}
