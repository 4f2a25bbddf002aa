import type { DeadLetter } from '../../../src/engine/ports/ledger.ts'
import { letterText, type Outcome, type Write } from './model.ts'

export interface Effects {
  writes: Write[]
  deadLetters: DeadLetter[]
}

/**
 * How what was written for a range of one partition's records differs from the model, if it does.
 * The model knows nothing of batches, caches or workers, so agreeing with it under every seed is P4.
 */
export function difference(outcomes: Outcome[], effects: Effects): string | undefined {
  const expected = outcomes.flatMap(({ writes }) => writes)
  return (
    appendedDifference('seen', expected, effects.writes) ??
    appendedDifference('history', expected, effects.writes) ??
    upsertedDifference(expected, effects.writes) ??
    deadLetterDifference(outcomes, effects.deadLetters)
  )
}

/** P1 and P5 for the rows themselves, and P2 for their order and for the fold that they show. */
function appendedDifference(name: string, expected: Write[], written: Write[]): string | undefined {
  const [wanted, found] = [expected, written].map((writes) => writes.filter(({ table }) => table === name))
  for (let i = 0; i < Math.max(wanted.length, found.length); i++) {
    const [want, got] = [wanted[i]?.columns ?? 'no row', found[i]?.columns ?? 'no row']
    if (want !== got) return `${name} has ${got} where the model has ${want}`
  }
  return undefined
}

function upsertedDifference(expected: Write[], written: Write[]): string | undefined {
  const [wanted, found] = [expected, written].map(latestRows)
  for (const id of new Set([...wanted.keys(), ...found.keys()])) {
    const [want, got] = [wanted.get(id), found.get(id)]
    if (want !== got) return `${id} has ${got} where the model has ${want}`
  }
  return undefined
}

function latestRows(writes: Write[]): Map<string, string | null> {
  const rows = new Map<string, string | null>()
  for (const { table, key, columns } of writes) if (key !== null) rows.set(`${table} ${key}`, columns)
  return rows
}

/** P3. A row that a later one supersedes may never reach the server, and then it is not rejected. */
function deadLetterDifference(outcomes: Outcome[], deadLetters: DeadLetter[]): string | undefined {
  const found = new Set<string>()
  for (const { offset, code, key, value, reason } of deadLetters) {
    const letter = letterText(offset, code, key, value)
    if (found.has(letter)) return `the dead letter ${letter} is there twice`
    if (!reason) return `the dead letter ${letter} has no reason`
    found.add(letter)
  }
  for (const [index, { dead }] of outcomes.entries()) {
    if (dead === undefined || found.delete(dead.letter)) continue
    const supersedes = ({ table, key }: Write): boolean =>
      key !== null && key === dead.row?.key && table === dead.row.table
    if (!outcomes.slice(index + 1).some(({ writes }) => writes.some(supersedes))) {
      return `the dead letter ${dead.letter} is missing`
    }
  }
  const [extra] = found
  return extra && `the model has no dead letter ${extra}`
}
