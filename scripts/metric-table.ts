// Run as a program, this brings the table in docs/operating.md up to date.
import { readFileSync, writeFileSync } from 'node:fs'
import { HISTOGRAMS } from '../src/admin/metrics/histograms.ts'
import { UP } from '../src/admin/metrics/scrape.ts'
import { SERIES } from '../src/admin/metrics/series.ts'
import { markdownTable } from './option-tables.ts'

const PAGE = new URL('../docs/operating.md', import.meta.url)

const histograms = Object.values(HISTOGRAMS).map(({ name, help }) => ({ name, labels: ['le'], help }))
const rows = [{ ...UP, labels: [] }, ...SERIES, ...histograms]
  .sort((a, b) => a.name.localeCompare(b.name))
  .map(({ name, labels, help }) => [`\`${name}\``, labels.join(', '), help])
const table = markdownTable(['Metric', 'Labels', 'Meaning'], rows)
writeFileSync(
  PAGE,
  readFileSync(PAGE, 'utf8').replace(/^(<!-- npm run docs: metrics -->\n)\n?(?:\|.*\n)*/m, `$1\n${table}`),
)
