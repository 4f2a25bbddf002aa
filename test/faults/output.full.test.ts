import { expect, onTestFinished, test } from 'vitest'
import { startKafka } from '../support/kafka-server.ts'
import { finishRelay, freshRelay, waiting } from './relay.ts'

test('a broker that is killed fills the outbox, which pauses the tasks until it is back', async () => {
  const kafka = await startKafka({
    properties: { 'broker.session.timeout.ms': 3000, 'broker.heartbeat.interval.ms': 500 },
  })
  onTestFinished(() => kafka.stop())
  const env = { MILLRACE_OUTBOX_LIMIT: '48KB', MILLRACE_COMMIT_AGE: '20ms', MILLRACE_SESSION_TIMEOUT: '1m' }
  const job = await freshRelay(env, kafka.brokers)
  await job.traffic.send(6000)
  const worker = job.start()
  await job.progress()
  await kafka.nodes[0].kill()

  await worker.logged(/"task".*KAFKA_UNREACHABLE|KAFKA_UNREACHABLE.*"task"/)
  const paused = await job.offsets()
  expect(paused.every((offset) => offset < 6000)).toBe(true)
  // Each of the six tasks has a share of two commits, and may have two more under way.
  expect(await waiting(job)).toBeGreaterThanOrEqual(4)
  expect(await waiting(job)).toBeLessThanOrEqual(24)

  await kafka.nodes[0].start()
  await job.progress()
  await kafka.nodes[0].restart()
  await finishRelay(job)
})

test('output that Postgres has lost halts its task, and `accept --output` lets it go on', async () => {
  const job = await freshRelay()
  await job.traffic.send(10, 0)
  expect((await job.command(['run', '--until-caught-up'])).code).toBe(0)
  expect((await job.command(['accept', '--output'])).stdout).toMatch(/nothing to accept/)
  await job.query(
    "update millrace.outbox_marks set removed_id = '1.earlier' where stage = 1 and partition = 1",
  )
  await job.traffic.send(10, 0)
  const halted = await job.command(['run', '--until-caught-up'])
  expect(halted).toMatchObject({ code: 1, stderr: expect.stringMatching(/OUTPUT_DIVERGED/) })

  const worker = job.start()
  await worker.logged(/OUTPUT_DIVERGED/)
  expect((await job.command(['accept', '--output', '--dry-run'])).stdout).toMatch(
    /task 1-1 goes on.*\n.*nothing was changed/,
  )
  expect((await job.command(['accept', '--output'])).stdout).toMatch(/task 1-1 goes on.*\naccepted/)
  await finishRelay(job)
  expect(await job.query('select action from millrace.audit')).toEqual([{ action: 'accept' }])
})
