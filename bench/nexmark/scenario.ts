import { withInput } from '../backlog.ts'
import { chosenCases } from '../chosen-cases.ts'
import type { Drained, Steady } from '../drain.ts'
import type { Job } from '../job.ts'
import type { Options } from '../options.ts'
import { runSides } from '../race.ts'
import { fixed, megabytes, printTable, progress, short } from '../report.ts'
import type { Servers } from '../servers.ts'
import { SIDE_NAMES, type Side } from '../sides.ts'
import { sum } from '../statistics.ts'
import { events, TOPIC } from './events.ts'
import { expectationOf } from './expectation.ts'
import { QUERIES, type Query } from './queries.ts'
import { queryResult } from './query-result.ts'
import { writeEvents } from './write-events.ts'

interface Outcome {
  query: Query
  events: number
  rows: number
  results: Map<Side, Drained>
}

/** Runs Nexmark's queries on each side, one worker against one stream thread, and checks them against their models. */
export async function nexmark(options: Options): Promise<void> {
  const byName = Object.fromEntries(QUERIES.map((query) => [query.name, query]))
  const chosen = chosenCases(options, byName).map(([, query]) => query)
  const outcomes: Outcome[] = []
  for (const [count, queries] of Map.groupBy(chosen, (query) => options.records ?? query.events)) {
    const write = ({ kafka }: Servers): Promise<number[]> => writeEvents(kafka.brokers, count)
    await withInput(options, { name: `nexmark-${count}`, topic: TOPIC, write }, async (servers, ends) => {
      for (const query of queries) outcomes.push(await measure(servers, options, query, ends))
    })
  }
  report(outcomes.toSorted((one, other) => QUERIES.indexOf(one.query) - QUERIES.indexOf(other.query)))
}

async function measure(servers: Servers, options: Options, query: Query, ends: number[]): Promise<Outcome> {
  const { name, title, model, commitAgeMs, streamsConfig, streamsStore } = query
  const count = sum(ends)
  progress(`${name}: ${title}`)
  const { recount, samples } = expectationOf(model(events(count)))
  const job: Job = {
    title,
    module: `bench/nexmark/topologies/${name}.ts`,
    javaClass: name.toUpperCase(),
    result: queryResult(query, samples, count),
    commitAgeMs,
    streamsConfig,
    streamsStore,
  }
  const { results } = await runSides(servers, options, job, { topic: TOPIC, ends, expected: recount })
  return { query, events: count, rows: recount.rows, results }
}

function report(outcomes: Outcome[]): void {
  const table = outcomes.flatMap(({ query, events, rows, results }) =>
    [...results].map(([side, result], index) => ({
      query: index === 0 ? `${query.name}: ${query.title}` : '',
      'events, rows': index === 0 ? `${short(events)}, ${short(rows)}` : '',
      side: SIDE_NAMES[side],
      'events/s': fixed(figuresOf(result).rate) + (isSteady(result) ? '' : ' *'),
      ratio: index === 0 ? fixed(ratioOf(results), 2) : '',
      'CPU µs/event': fixed(figuresOf(result).program, 2),
      'in Postgres': fixed(figuresOf(result).postgres, 2),
      'in Kafka': fixed(figuresOf(result).kafka, 2),
      'peak MB': megabytes(result.peakBytes),
      'start to end, s': fixed(result.seconds, 1),
    })),
  )
  const mean = Math.exp(sum(outcomes.map(({ results }) => Math.log(ratioOf(results)))) / outcomes.length)
  printTable(`Nexmark. Each table equals its model. Geometric mean of the ratios: ${fixed(mean, 2)}.`, table)
  console.log('* Over the whole run, with start-up, where too few commits showed for a steady rate.')
}

function ratioOf(results: Map<Side, Drained>): number {
  const { millrace, streams } = Object.fromEntries(results)
  // Start-up may count against Millrace, but not against the peer.
  return millrace && streams ? figuresOf(millrace).rate / streams.rate : Number.NaN
}

function isSteady({ rate }: Drained): boolean {
  return Number.isFinite(rate)
}

function figuresOf(result: Drained): Steady {
  return isSteady(result) ? result : result.whole
}
