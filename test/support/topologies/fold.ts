import { type CallMeta, json, topology } from 'millrace'
import { throughJoins } from './joins.ts'

/** `sleep` holds the thread for so many milliseconds, in a worker that has `SLEEPS` set. */
export interface Event {
  n: number
  sleep?: number
}

const {
  APPLICATION,
  TOPIC,
  SECOND_TOPIC,
  OUTPUT_TOPIC,
  SERVICE_URL,
  VERSION,
  SLEEPS,
  PADDING = '0',
} = process.env
const never = new Int32Array(new SharedArrayBuffer(4))

async function echo({ n }: Event, key: string, { signal, idempotencyKey }: CallMeta): Promise<Event> {
  const headers = { 'idempotency-key': idempotencyKey }
  const response = await fetch(SERVICE_URL!, {
    method: 'POST',
    headers,
    body: JSON.stringify({ key, n }),
    signal,
  })
  const body = await response.json()
  if (!response.ok) throw response
  return body as Event
}

// `VERSION` is unset, `stateless` (no store), `step` (one more stateless step), `store` (one more store),
// `relay` (two repartitions before the store, and `OUTPUT_TOPIC` after it), or `joins` (with `DIGITS_TOPIC`).
export default topology(APPLICATION!, (t) => {
  t.setup(`create table folds (key text primary key, count bigint, hash bigint);
create table seen (
  id bigint generated always as identity, key text, n bigint, count bigint, hash bigint,
  written_at timestamptz default clock_timestamp()
)`)

  const read = t
    .stream(TOPIC!, { value: json<Event>(), idleAfter: VERSION === 'joins' ? '1s' : undefined })
    .filter(({ sleep }) => {
      if (SLEEPS && sleep) Atomics.wait(never, 0, 0, sleep)
      return true
    })
  if (SECOND_TOPIC) {
    t.setup('create table copies (n bigint)')
    t.stream(SECOND_TOPIC, { value: json<Event>() }).insert('copies', { row: ({ n }) => ({ n }) })
  }
  if (VERSION === 'stateless') return read.insert('seen', { row: ({ n }, key) => ({ key, n }) })

  let events = VERSION === 'step' ? read.mapValues(({ n }): Event => ({ n })) : read
  if (SERVICE_URL) events = events.mapAsync('echo', echo, { concurrency: 32, maxPending: 400, timeout: '5s' })
  if (VERSION === 'relay') {
    events = events
      .map(({ n }, key) => [key!.slice(-1), { n, key }])
      .repartition('by-digit')
      .map(({ n, key }) => [key, { n }])
  }
  if (VERSION === 'joins') events = throughJoins(t, events, process.env.DIGITS_TOPIC!)
  const folds = events.groupByKey().aggregate(
    'folds',
    () => ({ n: 0, count: 0, hash: 0, padding: 'x'.repeat(Number(PADDING)) }),
    (fold, { n }) => ({ ...fold, n, count: fold.count + 1, hash: (fold.hash * 31 + n) % 1_000_000_007 }),
  )
  folds.upsert('folds', { key: 'key', row: ({ count, hash }) => ({ count, hash }) })
  folds.toStream().insert('seen', { row: ({ n, count, hash }, key) => ({ key, n, count, hash }) })
  if (VERSION === 'relay')
    folds
      .toStream()
      .mapValues(({ n }) => n)
      .to(OUTPUT_TOPIC!, { value: json() })

  if (VERSION !== 'store') return
  t.setup('create table counts (key text primary key, count bigint)')
  events
    .groupByKey()
    .count('counts')
    .upsert('counts', { key: 'key', row: (count) => ({ count }) })
})
