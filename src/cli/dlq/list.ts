import { readDeadLetters } from '../../postgres/ledger/dead-letters.ts'
import { groupByReason } from '../../postgres/ledger/letter-actions.ts'
import { filterOf } from '../../postgres/ledger/letter-filter.ts'
import { requireCurrentSchema } from '../../postgres/ledger/schema.ts'
import type { Sql } from '../../postgres/sql.ts'
import { loadTopology } from '../load-topology.ts'
import { print, textTable } from '../output.ts'
import { withDatabase } from '../with-database.ts'
import { letterJson, letterLine } from './letter-text.ts'
import type { LetterOptions } from './with-letters.ts'

type ListOptions = LetterOptions & { byReason: boolean }

export async function listLetters(module: string, options: ListOptions): Promise<void> {
  const { id } = await loadTopology(module)
  await withDatabase(options, 'read dead letters', async (database) => {
    const count = await (options.byReason ? printReasons : printLetters)(database, id, options)
    const such = Object.keys(filterOf(options)).length > 0 ? 'such ' : ''
    if (count === 0 && !options.json) await print(`${id} has no ${such}dead letters`)
  })
}

async function printLetters(sql: Sql, application: string, options: ListOptions): Promise<number> {
  let count = 0
  for await (const letter of readDeadLetters(sql, application, options)) {
    await print(options.json ? letterJson(letter) : letterLine(letter))
    count++
  }
  return count
}

async function printReasons(sql: Sql, application: string, options: ListOptions): Promise<number> {
  await requireCurrentSchema(sql)
  const reasons = await groupByReason(sql, application, options)
  if (options.json) for (const reason of reasons) await print(JSON.stringify(reason))
  else if (reasons.length > 0) {
    const rows = reasons.map(({ count, step, code, last, reason }) => [
      count,
      step,
      code,
      last.toISOString(),
      reason,
    ])
    await print(textTable(['count', 'step', 'code', 'last', 'for example'], rows))
  }
  return reasons.length
}
