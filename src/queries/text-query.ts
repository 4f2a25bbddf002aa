import { parseJson } from '../formats/parse-json.ts'
import { parseIsoTime } from './iso-time.ts'
import { findStore } from './layouts.ts'
import type { StateAnswer, StateQuery } from './query.ts'
import { invalidQuery } from './selection.ts'
import type { StateQueries } from './state-queries.ts'

/** A query as a command line or a URL gives it. Times are ISO text with an offset, or epoch milliseconds. */
export type TextQuery = { store: string } & Partial<
  Record<'key' | 'from' | 'to' | 'since' | 'until' | 'limit', string | undefined>
>

/** The keys that text may stand for in a key format, the likelier first. Only JSON can name one that is no string. */
export function keysOfText(text: string, keyFormat: string): unknown[] {
  if (keyFormat === 'text') return [text]
  const bytes = Buffer.from(text)
  if (keyFormat === 'bytes') return [bytes]
  try {
    return [parseJson(bytes, 0, bytes.length), text]
  } catch {
    return [text]
  }
}

/** The queries that text may stand for, the likelier first. */
export function parseQuery({ stores }: StateQueries, query: TextQuery): StateQuery[] {
  const { keyFormat } = findStore(stores, query.store).spec
  const keysOf = (text: string | undefined): unknown[] =>
    text === undefined ? [undefined] : keysOfText(text, keyFormat)
  return keysOf(query.key).map((key) => ({
    store: query.store,
    key,
    from: keysOf(query.from)[0],
    to: keysOf(query.to)[0],
    since: timeOf(query.since),
    until: timeOf(query.until),
    limit: query.limit === undefined ? undefined : Number(query.limit),
  }))
}

/** Where keys need not be strings, `42` finds the number, or else the string. */
export async function queryByText(
  queries: StateQueries,
  query: TextQuery,
  options: { onlyLocal?: boolean } = {},
): Promise<StateAnswer> {
  let answer: StateAnswer | undefined
  for (const each of parseQuery(queries, query))
    if (!answer?.entries.length) answer = await queries.query(each, options)
  return answer!
}

function timeOf(text: string | undefined): number | undefined {
  if (text === undefined) return undefined
  const time = /^-?\d+$/.test(text) ? Number(text) : parseIsoTime(text)
  if (Number.isNaN(time))
    throw invalidQuery('a time must be epoch milliseconds, a date, or an ISO time with its offset')
  return time
}
