import type { Tuning } from '../../pressure/tuning.ts'

/** Nothing if nothing is tuned. */
export function tuningText({ batchSize, rates = {} }: Tuning): string | undefined {
  const parts = Object.entries(rates).map(([topic, rate]) => `${topic} at ${rate} records a second`)
  if (batchSize !== undefined) parts.unshift(`batches of ${batchSize} records`)
  return parts.length === 0 ? undefined : `tuned to ${parts.join(', ')}, until \`millrace tune --clear\``
}
