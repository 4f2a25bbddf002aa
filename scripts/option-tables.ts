// Run as a program, this brings the tables in docs/configuration.md up to date.
import { readFileSync, writeFileSync } from 'node:fs'
import { HTTP_OPTIONS } from '../src/cli/http-options.ts'
import {
  ENGINE_OPTIONS,
  flagOf,
  GROUP_OPTIONS,
  KAFKA_OPTIONS,
  type OptionSpec,
  OUTBOX_OPTIONS,
  POSTGRES_OPTIONS,
  SPOOL_OPTIONS,
} from '../src/cli/options.ts'
import { PRESSURE_OPTIONS } from '../src/cli/pressure-options.ts'

export const CONFIGURATION_PAGE: URL = new URL('../docs/configuration.md', import.meta.url)

const HEAD = ['Variable', 'Flag', 'Default', 'Meaning']

const TABLES: Record<string, Record<string, OptionSpec>> = {
  KAFKA_OPTIONS,
  POSTGRES_OPTIONS,
  GROUP_OPTIONS,
  SPOOL_OPTIONS,
  OUTBOX_OPTIONS,
  ENGINE_OPTIONS,
  PRESSURE_OPTIONS,
  HTTP_OPTIONS,
}

/** Replaces the table under each marker that names a table of options. */
export function withOptionTables(page: string): string {
  return page.replace(
    /^(<!-- npm run docs: (\w+) -->\n)\n?(?:\|.*\n)*/gm,
    (_, marker: string, name: string) => `${marker}\n${optionTable(TABLES[name]!)}`,
  )
}

function optionTable(options: Record<string, OptionSpec>): string {
  const code = (text: string | undefined): string => (text === undefined ? '' : `\`${text}\``)
  const rows = Object.entries(options).map(([name, spec]) => [
    code(spec.variable),
    spec.secret ? 'none' : code(`${flagOf(name)} <${spec.value}>`),
    code(spec.default),
    spec.about,
  ])
  return markdownTable(HEAD, rows)
}

export function markdownTable(head: string[], rows: string[][]): string {
  const lines = [head, ...rows].map((cells) => cells.map((cell) => cell.replaceAll('|', '\\|')))
  // Padded as the formatter does it, so that neither undoes the other.
  const widths = head.map((_, column) => Math.max(...lines.map((cells) => cells[column]!.length)))
  const rule = widths.map((width) => '-'.repeat(width))
  return lines
    .toSpliced(1, 0, rule)
    .map((cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column]!)).join(' | ')} |\n`)
    .join('')
}

if (import.meta.main)
  writeFileSync(CONFIGURATION_PAGE, withOptionTables(readFileSync(CONFIGURATION_PAGE, 'utf8')))
