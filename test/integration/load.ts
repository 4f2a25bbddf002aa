import { expect } from 'vitest'
import { defaultPressure } from '../../src/cli/pressure-settings.ts'
import { json } from '../../src/index.ts'
import { eventually } from '../support/eventually.ts'
import { produce } from '../support/produce.ts'
import { sharedBrokers } from '../support/shared-servers.ts'
import { application } from './application.ts'

export const KB = 1024
export const MB = 1024 * KB
/** What one response may bring after a queue has asked for no more. */
const FETCH_BYTES = 4 * MB
const KEYS_PER_PARTITION = 5
const never = new Int32Array(new SharedArrayBuffer(4))

const TABLES = `create table log (id bigint generated always as identity, key text, n int, count int, note text);
  create table totals (key text primary key, count int)`

/**
 * An application that counts and logs each key's records. Its edges measure what a worker holds, so that
 * no check of a limit rests on the worker's own accounts.
 */
export async function load(partitions = 1, topicConfigs = {}) {
  const app = await application(TABLES, partitions, topicConfigs)
  const sent = new Map<string, number[]>()
  const meter = {
    queued: 0,
    peakQueued: 0,
    largestFetch: FETCH_BYTES,
    refused: new Set(),
    commits: [],
    gate: undefined,
    sleeps: true,
  }
  let total = 0
  let limits = { ...defaultPressure(), queueBytes: 16 * MB }

  /** `more(n)` may give a `note`, the milliseconds to `sleep`, or another `value` altogether. */
  async function send(count, to = [...Array(partitions).keys()], more = (_n) => ({}), batchBytes = 64 * KB) {
    const records = to.flatMap((partition) =>
      Array.from({ length: count }, () => {
        const n = total++
        const key = `${partition}-${n % KEYS_PER_PARTITION}`
        const { value, ...fields } = more(n)
        if (value === undefined) (sent.get(key) ?? sent.set(key, []).get(key)).push(n)
        return { partition, key, value: value ?? JSON.stringify({ n, ...fields }) }
      }),
    )
    await produce(sharedBrokers(), app.topic, records, { batchBytes })
  }

  const define = (source) => (t) => {
    const totals = t
      .stream(app.topic, { value: json(), ...source })
      .groupByKey()
      .aggregate(
        'totals',
        () => ({ count: 0 }),
        ({ count }, { n, note, sleep }) => {
          if (sleep && meter.sleeps) Atomics.wait(never, 0, 0, sleep)
          return { count: count + 1, n, note }
        },
      )
    totals.upsert('totals', { key: 'key', row: ({ count }) => ({ count }) })
    totals.toStream().insert('log', { row: ({ count, n, note = null }, key) => ({ key, n, count, note }) })
  }

  function watch({ log, ledger }) {
    const read = log.read.bind(log)
    log.read = (request, inbox) => meteredRead(meter, read, request, inbox)
    const commit = ledger.commit.bind(ledger)
    ledger.commit = async (batches, terms) => {
      const sum = (of) => batches.reduce((all, batch) => all + of(batch), 0)
      const bytes = sum(({ rows }) =>
        rows.values().reduce((all, { sorted, listed }) => all + sorted.length + listed.length, 0),
      )
      const entry = {
        records: sum(({ records }) => records),
        bytes,
        tasks: batches.map(({ row }) => row.task),
        terms,
      }
      meter.commits.push(entry)
      await meter.gate
      return commit(batches, terms).catch((error) => Promise.reject(Object.assign(entry, { error }).error))
    }
  }

  function start(settings = {}, source = {}) {
    limits = { ...limits, ...settings }
    const running = app.start(define(source), settings, undefined, watch)
    const transitions = () => running.lines.flatMap((line) => line.match(/the worker is (\w+)/)?.[1] ?? [])
    const reaches = (state) => eventually(() => transitions().includes(state))
    return { ...running, transitions, reaches }
  }

  const offsets = async () =>
    (
      await app.rows(
        `select (positions->'${app.topic}'->>'offset')::int from millrace.tasks order by partition`,
      )
    ).flat()

  /** Waits for all input. Each record but those in `lost` has then counted once and in order, within the limits. */
  async function finish(lost = []) {
    await eventually(async () => expect((await offsets()).reduce((sum, at) => sum + at, 0)).toBe(total))
    const isLost = new Set(lost)
    const expected = [...sent].map(([key, all]) => [
      key,
      all.flatMap((n, index) => (isLost.has(n) ? [] : `${n}:${index + 1}`)).join(),
      all.length,
    ])
    const stored =
      await app.rows(`select key, string_agg(n || ':' || log.count, ',' order by id), totals.count
      from log join totals using (key) group by key, totals.count`)
    expect(stored.sort()).toEqual(expected.sort())
    expect(meter.peakQueued).toBeLessThanOrEqual(limits.queueBytes + meter.largestFetch)
    expect(meter.commits.filter(({ records }) => records > limits.maxBatch)).toEqual([])
  }

  /** Runs `body` for each new row of the log. */
  const trigger = async (body) => {
    await app.rows(`create or replace function meddle() returns trigger language plpgsql as
      $$ begin ${body}; return new; end $$`)
    await app.rows(
      'create or replace trigger meddle before insert on log for each row execute function meddle()',
    )
  }

  return { ...app, meter, send, start, offsets, finish, trigger }
}

/** Counts each batch from when it is pushed until it is released, or its subscription is closed. */
function meteredRead(meter, read, request, inbox) {
  let own = 0
  const count = (bytes) => {
    own += bytes
    meter.queued += bytes
    meter.peakQueued = Math.max(meter.peakQueued, meter.queued)
  }
  const subscription = read(request, {
    hasRoom: () => inbox.hasRoom() || (meter.refused.add(request.partition) && false),
    fail: (halt) => inbox.fail(halt),
    push(batches, next, end) {
      for (const batch of batches) {
        const { size } = batch
        const release = batch.release.bind(batch)
        count(size)
        meter.largestFetch = Math.max(meter.largestFetch, size)
        batch.release = () => {
          count(-size)
          release()
        }
      }
      inbox.push(batches, next, end)
    },
  })
  return {
    wake: () => subscription.wake(),
    close() {
      count(-own)
      subscription.close()
    },
  }
}
