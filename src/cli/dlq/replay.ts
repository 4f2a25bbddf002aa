import { setTimeout as sleep } from 'node:timers/promises'
import { countLetters, replayProgress, requestReplay } from '../../postgres/ledger/letter-actions.ts'
import type { Sql } from '../../postgres/sql.ts'
import { print } from '../output.ts'
import { type ChangeOptions, changeLetters, lettersText } from './with-letters.ts'

const LOOK_MS = 200

interface Tally {
  replayed: number
  failed: number
  waiting: number
}

/** The workers do the replay. This asks for it, and follows it for as long as it moves. */
export function replay(module: string, options: ChangeOptions & { wait: number }): Promise<void> {
  return changeLetters(module, options, 'replay', async (database, { id }) => {
    const { dryRun, json } = options
    if (dryRun) {
      const count = await countLetters(database, id, options)
      return print(
        json
          ? JSON.stringify({ requested: count, dryRun })
          : `dry run: ${lettersText(count)} would be replayed`,
      )
    }
    const firstIds = await requestReplay(database, id, options)
    const tally = await follow(database, id, firstIds, options.wait)
    if (tally.failed > 0) process.exitCode = 1
    await print(json ? JSON.stringify({ requested: firstIds.length, ...tally, dryRun }) : summaryOf(tally))
  })
}

async function follow(sql: Sql, application: string, firstIds: number[], patienceMs: number): Promise<Tally> {
  let [before, movedAt] = [firstIds.length, Date.now()]
  for (; ; await sleep(LOOK_MS)) {
    const { waiting, failed } = await replayProgress(sql, application, firstIds)
    if (waiting < before) [before, movedAt] = [waiting, Date.now()]
    if (waiting === 0 || Date.now() - movedAt >= patienceMs) {
      return { replayed: firstIds.length - waiting - failed, failed, waiting }
    }
  }
}

function summaryOf({ replayed, failed, waiting }: Tally): string {
  const parts = [`${lettersText(replayed)} replayed`]
  if (failed > 0) parts.push(`${failed} still dead: \`millrace dlq list\` says why`)
  if (waiting > 0) parts.push(`${waiting} queued, to be replayed once a worker runs their task`)
  return parts.join('; ')
}
