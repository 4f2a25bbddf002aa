// Run as a program, this brings the tables in docs/configuration.md up to date.
import { readFileSync, writeFileSync } from 'node:fs'
import { flagOf, type OptionSpec } from '../src/cli/options.ts'
import { RUN_TABLES } from '../src/cli/run-options.ts'

export const CONFIGURATION_PAGE: URL = new URL('../docs/configuration.md', import.meta.url)

const HEAD = ['Variable', 'Flag', 'Default', 'Meaning']

/** Replaces the table under each marker that names a table of options. */
export function withOptionTables(page: string): string {
  return page.replace(
    /^(<!-- npm run docs: (\w+) -->\n)\n?(?:\|.*\n)*/gm,
    (_, marker: string, name: keyof typeof RUN_TABLES) => `${marker}\n${optionTable(RUN_TABLES[name])}`,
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
