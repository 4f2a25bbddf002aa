import { mkdirSync, mkdtempSync, readdirSync, rmSync, statSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, onTestFinished } from 'vitest'
import { systemClock } from '../../src/engine/system-clock.ts'
import { SpoolKey } from '../../src/spool/key.ts'
import { SpooledLog } from '../../src/spool/spooled-log.ts'
import { survey } from '../../src/spool/survey.ts'
import { eventually } from '../support/eventually.ts'
import { MemoryLog, TOPIC, valueAt } from './memory-log.ts'

export const KEY = new SpoolKey('ab'.repeat(32))
export const KB = 1024

/** The spool's pauses are of no interest here. */
const clock = { ...systemClock, after: (ms, action) => systemClock.after(ms / 50, action) }

export const soon = (condition) => eventually(condition, { intervalMs: 2, timeoutMs: 20_000 })

/** A real spool in a folder of its own, in front of a log in memory. */
export async function rig({ partitions = 1, ...defaults } = {}) {
  const application = mkdtempSync(join(tmpdir(), 'millrace-spool-'))
  const slot = join(application, '0')
  mkdirSync(slot)
  const log = new MemoryLog(partitions)
  const { topic } = log
  const warnings = []
  const logger = { warn: (_, message) => warnings.push(message) }
  const folder = (partition = 0) => join(slot, 'spool', `${TOPIC}-${partition}`)
  const request = (partition = 0, offset = 0, changes = {}) => ({
    topic,
    partition,
    offset,
    fixedPartitions: true,
    ...changes,
  })
  const all = [...log.partitions.keys()]

  const it = {
    log,
    slot,
    folder,
    request,
    warnings,
    spool: undefined,
    async reopen(options = {}) {
      await it.spool?.close()
      const pathOf = (name) => join(slot, name)
      it.spool = await SpooledLog.open(log, {
        pathOf,
        limitBytes: 1024 * KB,
        marks: { pauseShare: 0.8, resumeShare: 0.4 },
        clock,
        logger,
        ...defaults,
        ...options,
      })
    },
    async end() {
      await it.spool?.close()
      it.spool = undefined
      rmSync(application, { recursive: true, force: true })
    },
    segments: (partition = 0) =>
      readdirSync(folder(partition))
        .filter((name) => name.startsWith('segment'))
        .map((name) => join(folder(partition), name)),
    bytesOnDisk: () => all.flatMap((p) => it.segments(p)).reduce((sum, file) => sum + statSync(file).size, 0),
    survey: (options = {}) => survey(application, { verify: true, ...options }),
    confirm: (offset, partition = 0, { cluster, id } = topic) =>
      it.spool.confirm(TOPIC, partition, { cluster, id, offset }),
    /** Spools each partition to its end, and stops. */
    async fill(offset = 0) {
      it.spool.fill(all.map((partition) => request(partition, offset)))
      await it.filled()
      it.spool.fill([])
    },
    filled: () =>
      soon(async () => {
        const ends = (await it.survey({ verify: false })).map(({ ranges }) => ranges.at(-1)?.next)
        expect(ends).toEqual(all.map((partition) => log.partitions[partition].end))
      }),
    /** Reads as a task does, to `until` or a halt, and checks each record against its place. */
    read(asked = request(), until = log.partitions[asked.partition].end) {
      const { promise, resolve, reject } = Promise.withResolvers()
      const offsets = []
      let at = asked.offset
      const take = (batch) => {
        for (const cursor = batch.open(at); cursor.next(); ) {
          const value = cursor.bytes.toString('latin1', cursor.valueStart, cursor.valueEnd)
          if (!value.startsWith(valueAt(asked.topic.id, asked.partition, cursor.offset)))
            reject(new Error(value))
          offsets.push(cursor.offset)
        }
        batch.release()
      }
      const subscription = it.spool.read(asked, {
        hasRoom: () => true,
        push(batches, next) {
          if (next <= at) reject(new Error(`offset ${next} came after ${at}`))
          batches.forEach(take)
          at = next
          if (at >= until) resolve({ offsets, halt: undefined })
        },
        fail: (halt) => resolve({ offsets, halt }),
      })
      return promise.finally(() => subscription.close())
    },
  }
  onTestFinished(it.end)
  await it.reopen()
  return it
}

export const range = (from: number, next: number) =>
  Array.from({ length: next - from }, (_, index) => from + index)
