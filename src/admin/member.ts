import type { TextQuery } from '../queries/text-query.ts'
import type { StoredReport, WorkerReport } from '../report/report.ts'
import type { Letters } from './view.ts'

export interface MemberAnswer {
  /** The answer as JSON text, which keeps values exact on its way between processes. */
  json: string
  /** That of its first entry. */
  task: string | null
  /** The tasks that were not read, likeliest first. */
  elsewhere: string[]
}

/** One worker on this machine, in this process or in a child. Arguments and results are JSON. */
export interface Member {
  report(): Promise<WorkerReport>
  /** In prom-client's JSON form. */
  metrics(): Promise<object[]>
  stores(): Promise<string[]>
  query(query: TextQuery, onlyLocal: boolean): Promise<MemberAnswer | { code: string; message: string }>
  /** These two read Postgres, for the whole group. */
  reports(): Promise<StoredReport[]>
  letters(): Promise<Letters>
}

/** A worker that is stuck in a callback, or Postgres that hangs, must not hold up a probe or a scrape. */
const PATIENCE_MS = 2000

/** Gives nothing if `answer` fails or is late. */
export function ifSoon<T>(answer: Promise<T> | undefined): Promise<T | undefined> {
  const { promise, resolve } = Promise.withResolvers<T | undefined>()
  const timer = setTimeout(resolve, PATIENCE_MS, undefined)
  Promise.resolve(answer).then(resolve, () => resolve(undefined))
  return promise.finally(() => clearTimeout(timer))
}
