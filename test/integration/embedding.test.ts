import { expect, test } from 'vitest'
import { startWorker } from '../../dist/embed/index.js'
import { json, topology } from '../../dist/index.js'
import { addPause, liftHolds } from '../../src/postgres/ledger/holds.ts'
import { changeTuning } from '../../src/postgres/ledger/tunings.ts'
import { recordingLogger } from '../kafka/recording-logger.ts'
import { eventually } from '../support/eventually.ts'
import { freshFolder } from '../support/millrace.ts'
import { sharedBrokers } from '../support/shared-servers.ts'
import { application, record } from './application.ts'

test('a program runs a worker, hears of its state, queries it, and has it tuned', async () => {
  const app = await application('create table log (n int, commit xid8 default pg_current_xact_id())')
  const counts = (topic) =>
    topology(app.id, (t) => {
      const all = t.stream(topic, { value: json(), rate: 0.001 })
      all.groupByKey().count('counts')
      all.insert('log', { row: (n) => ({ n }) })
    })
  const { lines, logger } = recordingLogger()
  const options = { brokers: sharedBrokers(), databaseUrl: app.url, stateDir: freshFolder(), logger }
  const signals = process.listenerCount('SIGTERM')
  expect(() => startWorker(counts(app.topic), { ...options, cacheMemory: 5 })).toThrow(
    'cacheMemory is invalid',
  )
  const lost = startWorker(counts(`${app.id}-none`), options)
  await expect(lost.ready()).rejects.toMatchObject({ code: 'TOPIC_MISSING' })
  expect(lost.state).toBe('failed')

  await using worker = startWorker(counts(app.topic), options)
  const states: string[] = []
  worker.on('state', ({ state }) => states.push(state))
  expect(await worker.get('counts', 'a')).toBeUndefined()
  expect(process.listenerCount('SIGTERM')).toBe(signals)

  const all = { topic: null, partition: null }
  await addPause(app.database, app.id, all)
  await changeTuning(app.database, app.id, () => ({ batchSize: 10, rates: { [app.topic]: 100_000 } }))
  await eventually(
    () => worker.state === 'paused' && JSON.stringify(lines).includes('the tuning has changed'),
  )
  await app.send(Array.from({ length: 100 }, (_, n) => record('a', n)))
  await liftHolds(app.database, app.id, all)
  await eventually(async () => expect(await worker.get('counts', 'a')).toBe(100))
  expect(await app.rows('select count(*) from log group by commit order by 1 desc limit 1')).toEqual([[10]])

  await eventually(() => worker.state === 'healthy')
  await worker.stop()
  // A busy machine may add other states in between.
  expect(states.join(' ')).toMatch(/paused .*healthy stopping stopped$/)
  await expect(worker.get('counts', 'a')).rejects.toMatchObject({ code: 'WORKER_STOPPED' })
})
