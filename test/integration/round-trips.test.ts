import { expect, onTestFinished, test } from 'vitest'
import { json } from '../../src/index.ts'
import { commit } from '../../src/postgres/ledger/commit.ts'
import { Pool } from '../../src/postgres/pool.ts'
import { eventually } from '../support/eventually.ts'
import { freshTopic } from '../support/shared-servers.ts'
import { startTripCounter } from '../support/trip-counter.ts'
import { application, record } from './application.ts'

const SCHEMA = 'create table counts (id text primary key, n int); create table seen (id text)'

test.each([1, 24])('a commit takes three round trips, with %i tasks', async (tasks) => {
  const app = await application(SCHEMA, tasks)
  const output = await freshTopic()
  const counter = await startTripCounter(app.url)
  const pool = new Pool({ url: counter.url }, 1)
  onTestFinished(() => pool.close())
  await pool.query('select')
  const records = Array.from({ length: tasks }, (_, partition) => [
    record(`bad-${partition}`, 0, { partition, value: '{' }),
    record(`key-${partition}`, 1, { partition }),
  ])
  await app.send(records.flat())

  let processed = 0
  const commits = []
  const define = (t) => {
    const stream = t.stream(app.topic, { value: json() }).filter(() => ++processed > 0)
    stream.insert('seen', { row: (_, id) => ({ id }) })
    stream.to(output, { value: json() })
    stream
      .groupByKey()
      .count('counts')
      .upsert('counts', { key: 'id', row: (n) => ({ n }) })
  }
  await app.start(define, { untilCaughtUp: true, failFast: true }, undefined, ({ ledger }) => {
    ledger.commit = async (batches, terms) => {
      // The tasks that miss the first commit then share the second.
      await eventually(() => processed >= tasks)
      counter.trips = 0
      const rejected = await commit(pool, app.id, batches, terms)
      commits.push({ tasks: batches.length, trips: counter.trips })
      return rejected
    }
  }).ended

  expect(Math.max(...commits.map((each) => each.tasks))).toBeGreaterThanOrEqual(tasks / 2)
  // BEGIN; the fence with all the writes; COMMIT.
  expect(new Set(commits.map((each) => each.trips))).toEqual(new Set([3]))
  expect(await app.rows('select count(*)::int from counts join seen using (id)')).toEqual([[tasks]])
  expect(await app.deadLetters()).toHaveLength(tasks)
})
