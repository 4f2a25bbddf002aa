import { isUtf8 } from 'node:buffer'
import type { StoredDeadLetter } from '../../postgres/ledger/dead-letters.ts'
import { plain } from '../output.ts'

export function positionOf({ topic, partition, offset }: StoredDeadLetter): string {
  return offset < 0 ? `${topic}/${partition}, a timer` : `${topic}/${partition}@${offset}`
}

/** What an operator should know before a replay, if anything. */
export function remarkOf(letter: StoredDeadLetter): string | undefined {
  const { isRequested, isOvertaken, obstacle, waitsUntil } = letter
  if (waitsUntil) return `waits for its parent until ${new Date(waitsUntil).toISOString()}`
  if (isRequested) return `waits for its task to ${letter.isDiscarded ? 'discard' : 'replay'} it`
  if (obstacle !== null) return `cannot be replayed: ${obstacle}`
  if (letter.holdsKey) return 'the later records of its key wait behind it'
  return isOvertaken ? 'its key has been written since, so a replay only removes it' : undefined
}

export function letterLine(letter: StoredDeadLetter): string {
  const { id, createdAt, step, reason } = letter
  const remark = remarkOf(letter)
  return plain(
    `${id}  ${createdAt.toISOString()}  ${positionOf(letter)}  ${step}: ${reason}${remark ? ` [${remark}]` : ''}`,
  )
}

export function letterJson({ key, value, headers, ...letter }: StoredDeadLetter): string {
  const named = headers.map((header) => ({ key: header.key, value: shown(header.value) }))
  return JSON.stringify({ ...letter, key: shown(key), value: shown(value), headers: named })
}

/** Bytes that are not text would not survive as a JSON string. */
export function shown(bytes: Buffer | null): string | { base64: string } | null {
  if (bytes === null) return null
  return isUtf8(bytes) ? bytes.toString() : { base64: bytes.toString('base64') }
}
