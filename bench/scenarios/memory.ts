import { withBacklog } from '../backlog.ts'
import type { Options } from '../options.ts'
import { onMillrace } from '../race.ts'
import { fixed, megabytes, printTable, progress, short } from '../report.ts'
import { Trial } from '../trial.ts'

/** Millrace's peak anonymous memory while it creates every key and then updates keys at random. */
export async function memory(options: Options): Promise<void> {
  for (const keys of options.keys ?? [2_000_000, 20_000_000]) {
    const records = Math.max(keys, options.records ?? keys + 2_000_000)
    await withBacklog(options, { keys, records, everyKey: true }, async (servers, backlog) => {
      progress('Running Millrace')
      await using trial = await Trial.start(servers, options)
      const { peakBytes, seconds } = await onMillrace(trial, backlog, 1)
      await trial.verify(backlog.recount)
      printTable(`Memory: ${short(records)} records, ${short(keys)} keys. Results equal the recount.`, [
        { 'peak RssAnon, MB': megabytes(peakBytes), 'start to end, s': fixed(seconds, 1) },
      ])
    })
  }
}
