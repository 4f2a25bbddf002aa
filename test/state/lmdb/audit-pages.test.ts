import { open } from 'lmdb'
import { afterEach, expect, test } from 'vitest'
import { verifyPages } from '../../../src/state/lmdb/audit-pages.ts'
import { Random } from '../../simulation/world/random.ts'
import { endCommands, freshFolder } from '../../support/millrace.ts'

afterEach(endCommands)

/** Writes and deletes in transactions of every size, and calls `between` after each. */
async function churn(folder: string, largestValue: number, between: () => void) {
  const random = new Random(largestValue)
  for (let opening = 0; opening < 3; opening++) {
    const db = open(folder, { noSubdir: false, noSync: true, encoding: 'binary' })
    between()
    for (let round = 0; round < 60; round++) {
      const deletes = random.next()
      db.transactionSync(() => {
        for (let writes = random.spread(1, 2000); writes > 0; writes--) {
          const key = random.integer(0, 5000)
          if (random.chance(deletes)) db.removeSync(key)
          else db.putSync(key, Buffer.alloc(random.spread(1, largestValue)))
        }
      })
      between()
    }
    await db.close()
  }
}

test.each([100, 2000, 30_000])(
  'a sound file passes after every transaction, with values of up to %i bytes',
  async (size) => {
    const folder = freshFolder()
    await churn(folder, size, () => expect(() => verifyPages(folder)).not.toThrow())
  },
)
