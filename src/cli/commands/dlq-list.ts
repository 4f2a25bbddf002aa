import { isUtf8 } from 'node:buffer'
import { readDeadLetters, type StoredDeadLetter } from '../../postgres/ledger/dead-letters.ts'
import { loadTopology } from '../load-topology.ts'
import type { PostgresOptions } from '../options.ts'
import { plain, print } from '../output.ts'
import { withDatabase } from '../with-database.ts'

export async function listDeadLetters(
  module: string,
  options: PostgresOptions & { json: boolean },
): Promise<void> {
  const { id } = await loadTopology(module)
  await withDatabase(options, 'read dead letters', async (database) => {
    let count = 0
    for await (const letter of readDeadLetters(database, id)) {
      await print(options.json ? asJson(letter) : asLine(letter))
      count++
    }
    if (count === 0 && !options.json) await print(`${id} has no dead letters`)
  })
}

function asLine({ createdAt, topic, partition, offset, step, reason }: StoredDeadLetter): string {
  return plain(`${createdAt.toISOString()}  ${topic}/${partition}@${offset}  ${step}: ${reason}`)
}

function asJson({ key, value, headers, ...letter }: StoredDeadLetter): string {
  const named = headers.map((header) => ({ key: header.key, value: shown(header.value) }))
  return JSON.stringify({ ...letter, key: shown(key), value: shown(value), headers: named })
}

/** Bytes that are not text would not survive as a JSON string. */
function shown(bytes: Buffer | null): string | { base64: string } | null {
  if (bytes === null) return null
  return isUtf8(bytes) ? bytes.toString() : { base64: bytes.toString('base64') }
}
