import { expect, test } from 'vitest'
import { readReports } from '../../src/postgres/ledger/reports.ts'
import { eventually } from '../support/eventually.ts'
import { freshJob } from './fresh-job.ts'

test('a worker without a port reports its work, and its lag while paused, and takes the report away', async () => {
  const job = (
    await freshJob({ partitions: 2, keysPerPartition: 1, configs: { 'retention.ms': '3600000' } })
  ).keepBusy()
  const sql = { query: async (text, values) => ({ rows: await job.query(text, values) }) }
  const reports = () => readReports(sql, job.application)
  expect(await reports()).toEqual([])

  const worker = job.start()
  await eventually(async () => {
    const [report] = await reports()
    expect(report).toMatchObject({ pid: worker.pid, address: null, isReady: true })
    expect(report.tasks.map(({ status }) => status)).toEqual(['running', 'running'])
    expect(report.rates.committed[job.topic]).toBeGreaterThan(0)
    expect(report.rates.written['upsert public.folds']).toBeGreaterThan(0)
    expect(report.hotKeys).toHaveLength(2)
  })

  await job.command(['pause'])
  await worker.logged(/an operator has paused/)
  await job.quiet()
  await job.traffic.send(() => 7)
  await eventually(async () => {
    const [{ tasks, demand }] = await reports()
    const offsets = await job.offsets()
    for (const { partition, status, inputs } of tasks) {
      const [{ lag, oldestAgeMs, retentionLeftMs }] = inputs
      expect([status, lag]).toEqual(['paused', job.traffic.ends[partition] - offsets[partition]])
      expect(oldestAgeMs).toBeGreaterThan(0)
      expect(oldestAgeMs + retentionLeftMs).toBe(3_600_000)
    }
    expect(demand).toBe(1)
  })

  expect(await worker.stop()).toBe(0)
  expect(await reports()).toEqual([])
})
