import { MillraceError } from '../../error.ts'
import { liftHolds, readHolds } from '../../postgres/ledger/holds.ts'
import { rehearsable } from '../../postgres/rehearse.ts'
import { describeScope, type ScopeOptions, withScope } from '../hold-scope.ts'
import { printChange } from '../print-change.ts'

/** Lifts pauses, and lets a flood of dead letters through. */
export function resume(module: string, options: ScopeOptions): Promise<void> {
  return withScope(module, options, 'resume', async (database, application, scope) => {
    const what = describeScope(application, scope)
    const { pauses, floods } = await rehearsable(database, options.dryRun, async (sql) => {
      const lifted = await liftHolds(sql, application, scope)
      const wider = (await readHolds(sql, application)).find(
        ({ kind, topic, partition }) =>
          kind === 'pause' && partition === null && (topic ?? scope.topic) === scope.topic,
      )
      if (wider === undefined) return lifted
      const message = `${what} is paused as a part of ${describeScope(application, wider)}, so nothing was changed. Resume that`
      throw new MillraceError('PAUSE_WIDER', message)
    })
    const lines = [
      ...pauses.map((each) => `${describeScope(application, each)} is resumed`),
      ...floods.map(
        (each) => `${describeScope(application, each)} goes on, and keeps its flood as dead letters`,
      ),
    ]
    if (lines.length === 0) lines.push(`nothing to resume: ${what} has no pause and no flood`)
    await printChange(options, { pauses, floods }, lines)
  })
}
