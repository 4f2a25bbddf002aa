import { expect, test } from 'vitest'
import { startWorker } from '../../dist/embed/index.js'
import { statusText } from '../../src/cli/control/status.ts'
import { readStatus } from '../../src/control/status.ts'
import { json } from '../../src/index.ts'
import { recordingLogger } from '../kafka/recording-logger.ts'
import { eventually } from '../support/eventually.ts'
import { freshFolder } from '../support/millrace.ts'
import { application, record } from './application.ts'
import { target } from './control.ts'

test('status names the owners while workers run, and the lag once they are down', async () => {
  const app = await application('', 2)
  const [topology, { database, log, kafka }] = target(app, (t) =>
    t.stream(app.topic, { value: json() }).groupByKey().count('n'),
  )
  await app.send([record('a', 1), { key: 'a', value: 'broken' }])
  const { logger } = recordingLogger()
  await using worker = startWorker(topology, {
    brokers: kafka.brokers,
    databaseUrl: app.url,
    stateDir: freshFolder(),
    logger,
  })
  const owned = { status: 'running', owner: expect.any(String), lag: 0 }
  await eventually(async () =>
    expect(await readStatus(topology, database, undefined)).toMatchObject({
      state: 'healthy',
      needsWorkers: false,
      deadLetters: 1,
      tasks: [owned, owned],
      accounts: { [`source ${app.topic}`]: { processed: 1, dead: 1 } },
    }),
  )
  await worker.stop()
  await app.send([record('a', 2), record('b', 3)])
  expect(await readStatus(topology, database, undefined)).toMatchObject({ state: 'down', lag: null })
  const [first] = statusText(await readStatus(topology, database, log)).split('\n')
  expect(first).toBe(`${app.id}: No worker is running, and the lag is 2.`)
})
