import type { Graph } from '../plan/describe.ts'
import type { Condition, State } from '../pressure/condition.ts'
import { nameOf, type Rates, type TaskReport, type WorkerReport } from '../report/report.ts'
import { nodeViews } from './node-views.ts'
import type { CallView, GroupView, Sample, WorkerView } from './view.ts'

const GRAVEST_FIRST: State[] = ['halted', 'paused', 'slowed', 'recovering', 'healthy']
const HOT_KEYS = 8
const LANES = 3

const BEHIND: Record<string, string> = {
  processing: 'Working off a backlog. Processing is the limit.',
  sink: 'Working off a backlog. Postgres is the limit, so more workers would not help.',
  service: 'Working off a backlog. A service that it calls is the limit.',
}

/** `stale` are workers whose reports could not be read again. */
export function groupView(
  graph: Graph,
  reports: WorkerReport[],
  stale: WorkerReport[],
  at: number,
): GroupView {
  // While a task changes hands, two workers report it.
  const claimedLast = reports.flatMap(({ tasks }) => tasks).sort((a, b) => +a.isClaimed - +b.isClaimed)
  const tasks = [...new Map(claimedLast.map((task) => [task.task, task])).values()]
  const inputs = tasks.flatMap((task) => task.inputs)
  const rates = sumRates(reports)
  const condition = reports.map((report) => report.condition).sort((a, b) => rank(a) - rank(b))[0]
  const isKeepingUp = condition?.state === 'healthy' && condition.bottleneck === 'source'
  const bottleneck = condition === undefined || isKeepingUp ? null : condition.bottleneck
  const retentions = inputs.flatMap(({ retentionLeftMs, lag }) => (lag > 0 ? (retentionLeftMs ?? []) : []))
  return {
    state: condition?.state ?? 'starting',
    sentence: sentenceOf(condition, tasks),
    bottleneck,
    now: sampleOf(reports, rates, tasks, at),
    oldestAgeMs: inputs.reduce((ms, { oldestAgeMs }) => Math.max(ms, oldestAgeMs ?? 0), 0),
    retentionLeftMs: retentions.length === 0 ? null : retentions.reduce((a, b) => Math.min(a, b)),
    nodes: nodeViews(graph, rates, tasks, bottleneck),
    edges: graph.edges,
    workers: [...reports, ...stale]
      .map((report) => workerView(report, stale.includes(report)))
      .sort((a, b) => a.name.localeCompare(b.name, 'en', { numeric: true }) || a.pid - b.pid),
    hotKeys: reports
      .flatMap(({ hotKeys, rates }) =>
        hotKeys.map(({ topic, key, share }) => ({ topic, key, rate: share * (rates.committed[topic] ?? 0) })),
      )
      .filter(({ rate }) => rate > 0)
      .sort((a, b) => b.rate - a.rate)
      .slice(0, HOT_KEYS),
    calls: callViews(reports),
  }
}

function rank({ state, bottleneck }: Condition): number {
  return 2 * GRAVEST_FIRST.indexOf(state) + Number(bottleneck === 'source')
}

function sentenceOf(condition: Condition | undefined, tasks: TaskReport[]): string {
  if (condition === undefined) return 'No worker has answered yet.'
  const { state, cause, bottleneck } = condition
  if (state !== 'healthy') return `${state[0]!.toUpperCase()}${state.slice(1)}, as ${cause}.`
  if (tasks.length === 0) return 'No task is running yet.'
  const restoring = tasks.filter(({ status }) => status === 'restoring').length
  if (restoring > 0) return `Restoring the state of ${restoring} of ${tasks.length} tasks.`
  return BEHIND[bottleneck] ?? 'Keeping up with its input.'
}

function sumRates(reports: WorkerReport[]): Rates {
  const of = (what: keyof Rates): Record<string, number> => {
    const all = reports.flatMap(({ rates }) => Object.entries(rates[what]))
    const byName = Map.groupBy(all, ([name]) => name)
    return Object.fromEntries(Array.from(byName, ([name, each]) => [name, sum(each.map(([, rate]) => rate))]))
  }
  return {
    arrived: of('arrived'),
    committed: of('committed'),
    written: of('written'),
    published: of('published'),
  }
}

function sampleOf(reports: WorkerReport[], rates: Rates, tasks: TaskReport[], at: number): Sample {
  const commits = reports.flatMap(({ commitMs }) => commitMs ?? [])
  const hasCommits = commits.length > 0
  return {
    at,
    arrived: sum(Object.values(rates.arrived)),
    committed: sum(Object.values(rates.committed)),
    lag: sum(tasks.map(lagOf)),
    commitMeanMs: hasCommits ? sum(commits.map(({ mean }) => mean)) / commits.length : null,
    commitLongestMs: hasCommits ? Math.max(...commits.map(({ longest }) => longest)) : null,
  }
}

function workerView(report: WorkerReport, isStale: boolean): WorkerView {
  const { pid, condition, busy, spool } = report
  const tasks = report.tasks
    .toSorted((a, b) => a.stage.localeCompare(b.stage) || a.partition - b.partition)
    .map((task) => ({
      name: `${task.stage}/${task.partition}`,
      status: task.status,
      lag: lagOf(task),
      restored: task.restored,
      trouble: task.trouble ? `${task.trouble.code}: ${task.trouble.message}` : null,
    }))
  const { state, cause } = condition
  return { name: nameOf(report), pid, state, cause, isStale, busy, spoolBytes: spool.bytes, tasks }
}

function callViews(reports: WorkerReport[]): CallView[] {
  const byName = Map.groupBy(
    reports.flatMap(({ calls }) => calls),
    ({ name }) => name,
  )
  return Array.from(byName, ([name, calls]) => ({
    name,
    inFlight: sum(calls.map(({ inFlight }) => inFlight)),
    waiting: sum(calls.map(({ waiting }) => waiting)),
    oldestAgeMs: Math.max(...calls.map(({ oldestAgeMs }) => oldestAgeMs)),
    lanes: calls
      .flatMap(({ longestLanes }) => longestLanes)
      .sort((a, b) => b.length - a.length)
      .slice(0, LANES),
  }))
}

function lagOf({ inputs }: TaskReport): number {
  return sum(inputs.map(({ lag }) => lag))
}

function sum(numbers: number[]): number {
  return numbers.reduce((total, each) => total + each, 0)
}
