import { addPause } from '../../postgres/ledger/holds.ts'
import { rehearsable } from '../../postgres/rehearse.ts'
import { describeScope, type ScopeOptions, withScope } from '../hold-scope.ts'
import { printChange } from '../print-change.ts'

/** Records a pause in Postgres. Workers follow it within a second or so, and keep their tasks. */
export function pause(module: string, options: ScopeOptions): Promise<void> {
  return withScope(module, options, 'pause', async (database, application, scope) => {
    const isNew = await rehearsable(database, options.dryRun, (sql) => addPause(sql, application, scope))
    const what = describeScope(application, scope)
    await printChange(options, { ...scope, isNew }, [
      isNew ? `${what} is paused, until \`millrace resume\`` : `${what} was paused already`,
    ])
  })
}
