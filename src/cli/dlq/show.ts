import { inspect } from 'node:util'
import type { Topology } from '../../dsl/graph.ts'
import { agendaItemOf, NO_OFFSET } from '../../engine/origin.ts'
import { RepartitionRecord } from '../../engine/repartition-record.ts'
import { MillraceError } from '../../error.ts'
import { splitStages } from '../../plan/stages.ts'
import { readDeadLetters, type StoredDeadLetter } from '../../postgres/ledger/dead-letters.ts'
import { ValueCodec } from '../../state/value-codec.ts'
import { loadTopology } from '../load-topology.ts'
import { plain, print } from '../output.ts'
import { withDatabase } from '../with-database.ts'
import { letterJson, positionOf, remarkOf, shown } from './letter-text.ts'
import type { LetterOptions } from './with-letters.ts'

export async function showLetter(module: string, id: number, options: LetterOptions): Promise<void> {
  const topology = await loadTopology(module)
  await withDatabase(options, 'read a dead letter', async (database) => {
    const [letter] = await Array.fromAsync(readDeadLetters(database, topology.id, { id: [id] }))
    if (letter === undefined) {
      throw new MillraceError(
        'DEAD_LETTER_MISSING',
        `${topology.id} has no dead letter ${id}. \`millrace dlq list\` has their ids`,
      )
    }
    if (options.json) return print(letterJson(letter))
    for (const [name, text] of fieldsOf(letter, topology))
      if (text) await print(`${name.padEnd(9)}${plain(text)}`)
  })
}

function fieldsOf(letter: StoredDeadLetter, topology: Topology): [string, string | undefined][] {
  const { key = bytesText(letter.key), value = bytesText(letter.value) } = decoded(letter, topology)
  const headers = letter.offset === NO_OFFSET ? [] : letter.headers
  return [
    ['id', String(letter.id)],
    ['from', positionOf(letter)],
    ['kept at', letter.createdAt.toISOString()],
    ['step', letter.step],
    ['code', letter.code],
    ['reason', letter.reason],
    ['note', remarkOf(letter)],
    ['key', key],
    ['value', value],
    ...headers.map((header): [string, string] => ['header', `${header.key}: ${bytesText(header.value)}`]),
  ]
}

/** The bytes of a timer and of a repartition topic are Millrace's own, and would tell nothing. */
function decoded(letter: StoredDeadLetter, topology: Topology): { key?: string; value?: string } {
  const text = (value: unknown): string =>
    inspect(value, { depth: null, breakLength: Infinity, compact: true })
  if (letter.offset === NO_OFFSET) return { key: '', value: text(agendaItemOf(letter).item) }
  const inputs = splitStages(topology).flatMap((stage) => stage.inputs)
  if (!letter.value || !inputs.some(({ topic, repartition }) => repartition && topic === letter.topic))
    return {}
  const record = new RepartitionRecord()
  record.read(letter.value, 0, letter.value.length)
  const codec = new ValueCodec()
  const value = text(codec.decode(record.value))
  return record.hasOwnKey ? { key: text(codec.decode(record.key)), value } : { value }
}

function bytesText(bytes: Buffer | null): string {
  const text = shown(bytes) ?? '(none)'
  return typeof text === 'string' ? text || '(empty)' : `base64 ${text.base64}`
}
