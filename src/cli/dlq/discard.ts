import { countLetters, discardLetters } from '../../postgres/ledger/letter-actions.ts'
import { print } from '../output.ts'
import { type ChangeOptions, changeLetters, lettersText } from './with-letters.ts'

export function discard(module: string, options: ChangeOptions): Promise<void> {
  return changeLetters(module, options, 'discard', async (database, { id }) => {
    const { dryRun, json } = options
    const count = await (dryRun ? countLetters : discardLetters)(database, id, options)
    if (json) return print(JSON.stringify({ discarded: count, dryRun }))
    await print(
      dryRun ? `dry run: ${lettersText(count)} would be discarded` : `${lettersText(count)} discarded`,
    )
  })
}
