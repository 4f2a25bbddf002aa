import { bytesOf, type Event, type InputRecord, type PartitionInput } from './input.ts'

/** A row as the tables hold it. An appended row has no key, and `null` columns delete. */
export interface Write {
  table: string
  key: string | null
  columns: string | null
}

/** What one record does, if records are taken one at a time and nothing ever fails. */
export interface Outcome {
  offset: number
  writes: Write[]
  /** The dead letter, and the row for which it stands if the server rejected one. */
  dead?: { letter: string; row?: Write }
}

interface KeyState {
  count: number
  total?: { sum: number; fold: number; recent: number[]; ballast: number } | undefined
}

export function letterText(offset: number, code: string, key: Buffer | null, value: Buffer | null): string {
  return `@${offset} ${code} ${key} ${value}`
}

/** The plain model. It shares no code with the engine or with the topology's callbacks. */
export function outcomesOf({ appends, probe }: PartitionInput): Outcome[] {
  const states = new Map<string, KeyState>()
  return [...appends, probe].flatMap(({ records }) => records.map((record) => outcomeOf(record, states)))
}

function outcomeOf({ offset, key, value }: InputRecord, states: Map<string, KeyState>): Outcome {
  const letter = (code: string): string => letterText(offset, code, bytesOf(key), bytesOf(value))
  const dead = (code: string): Outcome => ({ offset, writes: [], dead: { letter: letter(code) } })
  if (typeof value === 'string') return dead('INVALID_JSON')
  if (value === null || value.act === 'skip') return { offset, writes: [] }
  if (key === null) return dead('KEY_MISSING')
  const code = failureOf(value)
  if (code !== undefined) return dead(code)

  const { count, total } = after(states.get(key) ?? { count: 0 }, value)
  states.set(key, { count, total })
  const write = (table: string, key: string | null, columns?: object): Write => ({
    table,
    key,
    columns: columns ? JSON.stringify(columns) : null,
  })
  const writes = [
    write('seen', null, { offset, amount: value.amount }),
    write('totals', key, total && { sum: total.sum, fold: total.fold, recent: total.recent }),
    write('counts', key, { count }),
  ]
  if (total) writes.push(write('history', null, { offset, fold: total.fold }))
  const row = writes.find(({ table, columns }) => value.mishap === `rejected by ${table}` && columns !== null)
  if (row === undefined) return { offset, writes }
  return {
    offset,
    writes: writes.filter((each) => each !== row),
    dead: { letter: letter('ROW_REJECTED'), row },
  }
}

function failureOf({ act, mishap }: Event): string | undefined {
  if (mishap === 'throws in add' || mishap === 'throws in a branch') return 'CALLBACK_THREW'
  // A reset sends a tombstone downstream, which no callback sees.
  if (act === 'reset') return undefined
  if (mishap === 'throws downstream') return 'CALLBACK_THREW'
  return mishap === 'refused' ? 'VALUE_REFUSED' : undefined
}

function after({ count, total }: KeyState, { act, amount, ballast }: Event): KeyState {
  if (act === 'reset') return { count: count + 1 }
  const before = total ?? { sum: 0, fold: 0, recent: [], ballast: 0 }
  const fold = (31 * before.fold + amount + before.ballast) % 1_000_003
  const recent = [...before.recent, amount].slice(-3)
  return { count: count + 1, total: { sum: before.sum + amount, fold, recent, ballast } }
}
