import formatBytes from 'bytes'
import formatMs from 'ms'
import { readStatus, type Status } from '../../control/status.ts'
import { KafkaLog } from '../../kafka/log.ts'
import { nameOf } from '../../report/report.ts'
import type { JsonOption } from '../change-options.ts'
import { EXIT } from '../exit.ts'
import { describeScope } from '../hold-scope.ts'
import { loadTopology } from '../load-topology.ts'
import { createLogger } from '../logger.ts'
import { plain, print, textTable } from '../output.ts'
import { kafkaSettings } from '../settings.ts'
import { withDatabase } from '../with-database.ts'
import type { ServerOptions } from '../with-servers.ts'
import { tuningText } from './tuning-text.ts'

const STANDING_STILL: Status['state'][] = ['down', 'halted', 'paused']

export async function status(module: string, options: ServerOptions & JsonOption): Promise<void> {
  const topology = await loadTopology(module)
  const { id } = topology
  const log = options.brokers && new KafkaLog(kafkaSettings(options, id), await createLogger('error', id))
  await withDatabase(options, 'read the status', async (database) => {
    const found = await readStatus(topology, database, log)
    await print(options.json ? JSON.stringify(found) : statusText(found))
    if (STANDING_STILL.includes(found.state)) process.exitCode = EXIT.standingStill
  }).finally(() => log?.close())
}

export function statusText(status: Status): string {
  const { application, workers, tasks, accounts, retentionLeftMs, kafkaTrouble } = status
  const lines = [
    `${application}: ${status.sentence}`,
    ...tasks.flatMap(({ name, trouble }) => (trouble ? `${name}: ${trouble.message} [${trouble.code}]` : [])),
    ...status.pauses.map(
      (scope) => `${describeScope(application, scope)} is paused, until \`millrace resume\``,
    ),
    retentionLeftMs === null
      ? undefined
      : `retention reaches unread records in ${formatMs(Math.max(0, retentionLeftMs))}`,
    kafkaTrouble === null ? undefined : `Kafka was not asked for lag: ${kafkaTrouble}`,
    tuningText(status.tuning),
    `dead letters: ${status.deadLetters}`,
  ]
  const table = (head: string[], rows: (string | number)[][]): string[] =>
    rows.length > 0 ? [textTable(head, rows)] : []
  return [
    ...lines.filter((line) => line !== undefined).map(plain),
    ...table(
      ['worker', 'pid', 'state', 'limit', 'busy', 'records/s', 'commit', 'spool', 'outbox', 'reported'],
      workers.map((worker) => [
        nameOf(worker),
        worker.pid,
        worker.condition.state,
        worker.condition.bottleneck,
        `${Math.round(100 * worker.busy)}%`,
        Math.round(Object.values(worker.rates.committed).reduce((sum, rate) => sum + rate, 0)),
        worker.commitMs ? `${Math.round(worker.commitMs.mean)}ms` : '-',
        formatBytes(worker.spool.bytes) ?? '',
        formatBytes(worker.outboxBytes) ?? '',
        `${formatMs(worker.ageMs)} ago`,
      ]),
    ),
    ...table(
      ['task', 'reads', 'owner', 'status', 'offset', 'lag', 'oldest'],
      tasks.map(({ task, name, owner, status, offsets, lag, oldestAgeMs }) => [
        task,
        name,
        owner ?? '-',
        status,
        Object.values(offsets).join(', '),
        lag ?? '-',
        oldestAgeMs ? formatMs(oldestAgeMs) : '-',
      ]),
    ),
    ...table(
      ['account', 'outcome', 'count'],
      Object.entries(accounts).flatMap(([account, counts]) =>
        Object.entries(counts).map((pair) => [account, ...pair]),
      ),
    ),
  ].join('\n')
}
