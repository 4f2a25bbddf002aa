import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { eventually } from '../support/eventually.ts'
import { startService } from '../support/http-service.ts'
import { freshJob } from './fresh-job.ts'
import { spread } from './owners.ts'

const PARTITIONS = 4

test('calls in flight through kills and rebalances take effect once, and each key in order', async () => {
  const calls: { key: string; n: number; id: string }[] = []
  /** The partition of each record whose call waits at the gate. */
  const held = new Map<number, string>()
  let gate: Promise<void> | undefined
  using service = await startService(async ({ key, n }, { headers }) => {
    const count = calls.push({ key, n, id: headers['idempotency-key'] as string })
    if (gate) held.set(n, key.split('-')[1])
    await (gate ?? sleep(n % 40))
    return count % 97 === 0 ? { status: 503 } : { body: { n } }
  })
  const job = (
    await freshJob({ partitions: PARTITIONS, env: { SERVICE_URL: service.url, SLEEPS: undefined } })
  ).keepBusy()
  /** The service answers nothing during the fault, so that calls of every partition are in flight. */
  const strikeCalls = async (fault: () => unknown) => {
    await job.strike(() => {})
    const { promise, resolve } = Promise.withResolvers<void>()
    gate = promise
    await eventually(() => new Set(held.values()).size === PARTITIONS)
    const [before, from] = [new Set(held.keys()), calls.length]
    await fault()
    gate = undefined
    held.clear()
    resolve()
    await eventually(() => calls.slice(from).filter(({ n }) => before.has(n)).length >= 2)
  }
  let first = job.start()
  await strikeCalls(async () => {
    await first.kill()
    first = job.restart(first)
  })
  await strikeCalls(() => spread([first, job.start()], [2, 2]))
  await strikeCalls(() => first.kill())
  await job.quiet()
  await eventually(async () => (await job.query('select from seen')).length >= job.traffic.confirmed)
  await job.finish()

  expect(new Set(calls.map(({ id }) => id)).size).toBe(job.traffic.confirmed)
  expect(new Set(calls.map(({ id, n }) => `${id} ${n}`)).size).toBe(job.traffic.confirmed)
  for (const ofKey of Map.groupBy(calls, ({ key }) => key).values()) {
    const firstSeen = [...new Set(ofKey.map(({ n }) => n))]
    expect(firstSeen).toEqual(firstSeen.toSorted((a, b) => a - b))
  }
})
