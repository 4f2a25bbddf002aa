import { sourceOf } from '../../control/source-of.ts'
import { MillraceError } from '../../error.ts'
import { requireCurrentSchema } from '../../postgres/ledger/schema.ts'
import { changeTuning, readTuning } from '../../postgres/ledger/tunings.ts'
import type { Tuning } from '../../pressure/tuning.ts'
import type { ChangeOptions } from '../change-options.ts'
import { loadTopology } from '../load-topology.ts'
import type { PostgresOptions } from '../options.ts'
import { printChange } from '../print-change.ts'
import { withDatabase } from '../with-database.ts'
import { tuningText } from './tuning-text.ts'

type TuneOptions = PostgresOptions &
  ChangeOptions & { batchSize?: number; rate?: Record<string, number>; clear?: boolean }

/** With nothing to change, it shows the tuning. */
export async function tune(module: string, options: TuneOptions): Promise<void> {
  const topology = await loadTopology(module)
  const { batchSize, rate, clear, dryRun } = options
  for (const topic in rate) {
    if (sourceOf(topology, topic).rate !== undefined) continue
    throw new MillraceError(
      'SETTING_INVALID',
      `${topic} has no rate to change. Give its source one, however high, and deploy`,
    )
  }
  const change = (stored: Tuning): Tuning => {
    const kept = clear ? {} : stored
    return { ...kept, ...(batchSize && { batchSize }), ...(rate && { rates: { ...kept.rates, ...rate } }) }
  }
  await withDatabase(options, 'tune the workers', async (database) => {
    await requireCurrentSchema(database)
    const tuning =
      (batchSize || rate || clear) && !dryRun
        ? await changeTuning(database, topology.id, change)
        : change(await readTuning(database, topology.id))
    await printChange(options, tuning, [tuningText(tuning) ?? 'nothing is tuned'])
  })
}
