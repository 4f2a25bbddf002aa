import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, expect, test } from 'vitest'
import { parse, stringify } from 'yaml'
import { HISTOGRAMS } from '../../src/admin/metrics/histograms.ts'
import { UP } from '../../src/admin/metrics/scrape.ts'
import { SERIES } from '../../src/admin/metrics/series.ts'
import { run } from '../support/run.ts'

const pathOf = (name) => join(import.meta.dirname, '../..', name)
const read = (name) => readFileSync(pathOf(name), 'utf8')
const folder = mkdtempSync(join(tmpdir(), 'millrace-alerts-'))
afterAll(() => rmSync(folder, { recursive: true }))

function promtool(command, content) {
  const file = join(folder, `${command}.yaml`)
  writeFileSync(file, stringify(content))
  return run('promtool', [command, 'rules', file])
}

/** An hour of a busy worker that is well, by minutes. */
const WELL = {
  'source_arrived_records_total topic="t"': '0+6000x60',
  'processing_records_total topic="t"': '0+6000x60',
  'source_lag_records topic="t"': '5000x60',
  'source_oldest_age_seconds topic="t"': '50x60',
  'source_retention_left_seconds topic="t"': '3550x60',
  queue_utilisation_ratio: '0.3x60',
  spool_utilisation_ratio: '0x60',
  'sink_commit_seconds_bucket le="0.1"': '0+60x60',
  'sink_commit_seconds_bucket le="5"': '0+60x60',
  'sink_commit_seconds_bucket le="+Inf"': '0+60x60',
  processing_retries_total: '0+1x60',
  calls_retries_total: '0+100x60',
  processing_dead_letters_total: '0+6x60',
  'pressure_state state="healthy"': '1x60',
  'pressure_state state="slowed"': '0x60',
  'tasks status="running"': '4x60',
  'tasks status="halted"': '0x60',
  worker_up: '1x60',
}

/** What changes, and the alerts that then fire at the end of the hour. */
const CASES = [
  [{}, []],
  [{ 'source_arrived_records_total topic="t"': '0+9000x60' }, ['ArrivalsOutrunCompletions']],
  [{ queue_utilisation_ratio: '0.3x35 0.9x24' }, ['QueueUtilisationRising']],
  [{ 'source_oldest_age_seconds topic="t"': '0+30x60' }, ['OldestAgeRising']],
  [{ 'source_oldest_age_seconds topic="t"': '3000-30x60' }, []],
  [{ 'sink_commit_seconds_bucket le="0.1"': '0+60x35 2100x24' }, ['CommitLatencyRising']],
  [{ processing_retries_total: '0x35 60+60x24' }, ['RetriesRising']],
  [{ calls_retries_total: '0x35 600+600x24' }, ['CallRetriesRising']],
  [{ 'pressure_state state="slowed"': '0x20 1x39' }, ['UnderPressure']],
  [{ 'pressure_state state="slowed"': '0x40 1x19' }, []],
  [{ 'tasks status="halted"': '0x55 1x4' }, ['TaskHalted']],
  [
    { 'processing_records_total topic="t"': '0+6000x48 288000x11', processing_dead_letters_total: '0x60' },
    ['LagWithoutCommits'],
  ],
  [{ processing_dead_letters_total: '0+120x60' }, ['DeadLetterRatio']],
  [{ spool_utilisation_ratio: '0+0.01x60' }, ['SpoolFillingUp']],
  [{ spool_utilisation_ratio: '0+0.001x60' }, []],
  [{ 'source_oldest_age_seconds topic="t"': '590000x60' }, ['RetentionRunningOut']],
  [{ worker_up: '1x50 0x9' }, ['WorkerSilent']],
]

test('each alert fires on its own trouble, and on no other', async () => {
  const tests = CASES.map(([changed, alerts]) => ({
    interval: '1m',
    input_series: Object.entries({ ...WELL, ...changed }).map(([series, values]) => {
      const [name, label = ''] = series.split(' ')
      return { series: `millrace_${name}{application="a",${label}}`, values }
    }),
    promql_expr_test: [
      {
        expr: 'count by (alertname) (ALERTS{alertstate="firing"})',
        eval_time: '60m',
        exp_samples: alerts.map((name) => ({ labels: `{alertname="Millrace${name}"}`, value: 1 })),
      },
    ],
  }))
  expect(await promtool('test', { rule_files: [pathOf('deploy/alerts.yaml')], tests })).toContain('SUCCESS')
  const rules = parse(read('deploy/alerts.yaml')).groups.flatMap((group) => group.rules)
  const tested = CASES.flatMap(([, alerts]) => alerts.map((name) => `Millrace${name}`))
  expect(rules.map(({ alert }) => alert).sort()).toEqual(tested.sort())
})

test("every query of Grafana's dashboard parses", async () => {
  const rules = JSON.parse(read('deploy/grafana.json'))
    .panels.flatMap(({ targets }) => targets)
    .map(({ expr }, index) => ({ record: `query${index}`, expr: expr.replaceAll('$__rate_interval', '1m') }))
  expect(await promtool('check', { groups: [{ name: 'grafana', rules }] })).toContain(
    `${rules.length} rules found`,
  )
})

test.each(['deploy/alerts.yaml', 'deploy/grafana.json', 'docs/operating.md'])(
  'every metric in %s exists',
  (file) => {
    const histograms = Object.values(HISTOGRAMS).flatMap(({ name }) => [name, `${name}_bucket`])
    const known = [...[UP, ...SERIES].map(({ name }) => name), ...histograms]
    const named = read(file).match(/millrace_\w+/g)
    expect(named.length).toBeGreaterThan(10)
    expect(named.filter((name) => !known.includes(name))).toEqual([])
  },
)

test('the manual lists every metric', () => {
  const names = [UP, ...SERIES, ...Object.values(HISTOGRAMS)].map(({ name }) => name)
  expect(names.filter((name) => !read('docs/operating.md').includes(`\`${name}\``))).toEqual([])
})
