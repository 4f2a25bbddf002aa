import { warmUp, withBacklog } from '../backlog.ts'
import { drain } from '../drain.ts'
import { startMillrace } from '../millrace-side.ts'
import type { Options } from '../options.ts'
import { fixed, megabytes, printTable, progress, short } from '../report.ts'
import { Trial } from '../trial.ts'

/** The last is the adaptive size. */
const SIZES = [50, 100, 200, 500, undefined]

/** Works off one backlog with each fixed batch size, and with the adaptive one. */
export async function batches(options: Options): Promise<void> {
  for (const keys of options.keys ?? [100_000]) {
    const records = options.records ?? 1_000_000
    await withBacklog(options, { keys, records }, async (servers, backlog) => {
      const rows: Record<string, string>[] = []
      for (const size of SIZES) {
        const name = size === undefined ? 'adaptive' : `fixed ${size}`
        progress(`Running ${name}`)
        await warmUp(servers)
        await using trial = await Trial.start(servers, options)
        const worker = startMillrace(trial, [
          '--until-caught-up',
          ...(size ? ['--batch-size', `${size}`] : []),
        ])
        const { seconds, peakBytes } = await drain(trial, worker, backlog)
        await worker.exited
        await trial.verify(backlog.recount)
        const rate = fixed(records / seconds)
        rows.push({
          '': name,
          'start to end, s': fixed(seconds, 1),
          'records/s': rate,
          'peak MB': megabytes(peakBytes),
        })
      }
      const size = `${short(records)} records, ${short(keys)} keys`
      printTable(`Batch sizes: ${size}, with the worker's start. Results equal the recount.`, rows)
    })
  }
}
