import { checkDeploy } from '../../control/check.ts'
import { MillraceError } from '../../error.ts'
import type { JsonOption } from '../change-options.ts'
import { plain, print } from '../output.ts'
import { type ServerOptions, withServers } from '../with-servers.ts'

export function check(module: string, options: ServerOptions & JsonOption): Promise<void> {
  return withServers(module, options, 'check the deploy', async (topology, servers) => {
    const findings = await checkDeploy(topology, servers)
    const failed = findings.filter(({ outcome }) => outcome === 'failed').map(({ subject }) => subject)
    if (options.json) await print(JSON.stringify({ isReady: failed.length === 0, findings }))
    else {
      for (const { subject, outcome, message, code } of findings) {
        const text =
          outcome === 'pending' && code ? `not there yet, and left to the first worker [${code}]` : message
        await print(plain(`${outcome.padEnd(8)}${subject}: ${text}`))
      }
    }
    if (failed.length > 0)
      throw new MillraceError('CHECK_FAILED', `${topology.id} cannot run: mend ${failed.join(', ')}`)
  })
}
