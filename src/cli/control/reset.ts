import { type ResetRequest, reset } from '../../control/reset/reset.ts'
import type { Target } from '../../control/reset/targets.ts'
import { MillraceError } from '../../error.ts'
import type { ChangeOptions } from '../change-options.ts'
import { printChange } from '../print-change.ts'
import { type ServerOptions, withServers } from '../with-servers.ts'

interface TargetOptions {
  toStart?: boolean
  toEnd?: boolean
  toOffset?: number
  toTime?: Date
  toGroup?: string
}

type ResetOptions = ServerOptions & ChangeOptions & TargetOptions & Omit<ResetRequest, 'target'>

export function resetOffsets(module: string, options: ResetOptions): Promise<void> {
  const target = targetOf(options)
  return withServers(module, options, 'reset the offsets', async (topology, servers) => {
    const result = await reset(topology, servers, { ...options, target })
    const moves = result.moves.map(
      ({ topic, partition, from, to }) =>
        `${topic}/${partition}: ${from === null ? '' : `from ${from} `}to ${to}`,
    )
    await printChange(options, result, [
      ...(moves.length > 0 ? moves : ['no offset moves']),
      ...result.effects,
    ])
  })
}

function targetOf({ toStart, toEnd, toOffset, toTime, toGroup }: TargetOptions): Target {
  if (toStart || toEnd) return toStart ? 'start' : 'end'
  if (toOffset !== undefined) return { offset: toOffset }
  if (toTime !== undefined) return { time: toTime.getTime() }
  if (toGroup !== undefined) return { group: toGroup }
  throw new MillraceError(
    'SETTING_INVALID',
    'say where to: --to-start, --to-end, --to-offset, --to-time or --to-group',
  )
}
