const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 })

/** A count as `10K` or `2M`. */
export function short(count: number): string {
  return compact.format(count)
}

/** A figure with a fixed number of decimals, or a dash if it could not be measured. */
export function fixed(value: number, decimals = 0): string {
  return Number.isFinite(value) ? value.toFixed(decimals) : '-'
}

export function megabytes(bytes: number, decimals = 0): string {
  return fixed(bytes / 1e6, decimals)
}

/** Prints a Markdown table under a title. */
export function printTable(title: string, rows: Record<string, string>[]): void {
  const names = [...new Set(rows.flatMap(Object.keys))]
  const cells = rows.map((row) => names.map((name) => row[name] ?? ''))
  const widths = names.map((name, column) =>
    Math.max(name.length, ...cells.map((row) => row[column]!.length)),
  )
  const line = (row: string[]): string => `| ${row.map((cell, i) => cell.padEnd(widths[i]!)).join(' | ')} |`
  const rule = widths.map((width) => '-'.repeat(width))
  console.log(`\n${title}\n\n${[names, rule, ...cells].map(line).join('\n')}\n`)
}

/** Says what is going on, apart from the results. */
export function progress(text: string): void {
  console.error(`[${(performance.now() / 1000).toFixed(0).padStart(4)} s] ${text}`)
}
