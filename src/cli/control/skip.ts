import { type SkipRequest, skipRecord } from '../../control/skip.ts'
import type { ChangeOptions } from '../change-options.ts'
import { printChange } from '../print-change.ts'
import { type ServerOptions, withServers } from '../with-servers.ts'

export function skip(module: string, options: ServerOptions & SkipRequest & ChangeOptions): Promise<void> {
  const { topic, partition, offset } = options
  return withServers(module, options, 'skip the record', async (topology, servers) => {
    const skipped = await skipRecord(topology, servers, options)
    const lines = [
      `${topic}/${partition}@${offset} becomes a dead letter with the code SKIPPED once its task gets there. Offsets before it: ${skipped.before}`,
    ]
    if (skipped.holdsKey) lines.push('the later records of its key wait until it is replayed or discarded')
    await printChange(options, { topic, partition, offset, ...skipped }, lines)
  })
}
