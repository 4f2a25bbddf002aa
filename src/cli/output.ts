import { once } from 'node:events'
import TextTable from 'cli-table3'

const MAX_CELL_LENGTH = 100

/** Writes a line to standard output, no faster than it is read. */
export async function print(line: string): Promise<void> {
  if (!process.stdout.write(`${line}\n`)) await once(process.stdout, 'drain')
}

/** Text on one line, in which nothing can steer a terminal. */
export function plain(text: string): string {
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`
  return text.replace(/\s*\n\s*/g, ' ').replace(/[\p{Cc}\p{Bidi_Control}]/gu, escaped)
}

export function textTable(head: string[], rows: (string | number | null)[][]): string {
  const cell = (value: string | number | null): string => {
    const text = String(value ?? 'NULL')
    return plain(text.length > MAX_CELL_LENGTH ? `${text.slice(0, MAX_CELL_LENGTH).toWellFormed()}...` : text)
  }
  const isNumeric = (column: number): boolean =>
    rows.every((row) => /^-?[\d.]+$/.test(String(row[column] ?? 0)))
  const colAligns = head.map((_, column) => (isNumeric(column) ? 'right' : 'left'))
  const table = new TextTable({
    head: head.map(cell),
    colAligns,
    style: { head: [], border: [], compact: true },
  })
  table.push(...rows.map((row) => row.map(cell)))
  return table.toString()
}
