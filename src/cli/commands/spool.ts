import { join } from 'node:path'
import formatBytes from 'bytes'
import { MillraceError } from '../../error.ts'
import { type SpoolReport, survey } from '../../spool/survey.ts'
import { loadTopology } from '../load-topology.ts'
import type { GroupOptions, SpoolKeyOptions } from '../options.ts'
import { plain, print, textTable } from '../output.ts'
import { spoolKey } from '../spool-key.ts'

type SpoolOptions = Pick<GroupOptions, 'stateDir'> & SpoolKeyOptions & { verify: boolean; json: boolean }

const HEAD = ['slot', 'partition', 'segments', 'size', 'acked', 'unacked offsets', 'oldest', 'state']

/** Shows the spools under the state folder. Safe beside running workers. */
export async function listSpools(module: string, options: SpoolOptions): Promise<void> {
  const { id } = await loadTopology(module)
  const folder = join(options.stateDir, id)
  const reports = await survey(folder, { verify: options.verify, key: await spoolKey(options) })
  if (options.json) for (const report of reports) await print(JSON.stringify(report))
  else if (reports.length === 0) await print(plain(`there is no spool in ${folder}`))
  else {
    const rows = reports.map((report) => asRow(report, options.verify))
    await print(textTable(HEAD, rows))
    for (const { slot, topic, partition, problems } of reports) {
      for (const problem of problems) await print(plain(`slot ${slot}, ${topic}/${partition}: ${problem}`))
    }
  }
  if (reports.every(({ problems }) => problems.length === 0)) return
  const message = `A spool in ${folder} is damaged. Its worker reads what it lacks from Kafka, and halts if Kafka has deleted that.`
  throw new MillraceError('SPOOL_DAMAGED', message)
}

function asRow(report: SpoolReport, isVerified: boolean): (string | number)[] {
  const { slot, topic, partition, segments, bytes, acked, ranges, oldest, encrypted, problems } = report
  const state = problems.length > 0 ? 'damaged' : isVerified ? 'verified' : 'ok'
  return [
    slot,
    `${topic}/${partition}`,
    segments,
    formatBytes(bytes) ?? '',
    acked ?? '-',
    ranges.map(({ from, next }) => `${from} to ${next - 1}`).join(', ') || 'none',
    oldest?.toISOString() ?? '-',
    encrypted ? `${state}, encrypted` : state,
  ]
}
