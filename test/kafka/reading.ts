import { onTestFinished } from 'vitest'
import type { Inbox, InputBatch, ReadRequest, Subscription, Topic } from '../../src/engine/ports/log.ts'
import type { Halt } from '../../src/error.ts'
import { KafkaLog } from '../../src/kafka/log.ts'
import type { KafkaSettings } from '../../src/kafka/settings.ts'
import { eventually } from '../support/eventually.ts'
import { recordingLogger } from './recording-logger.ts'
import { recordsOf } from './records-of.ts'

/** A log that is closed with the test, and the lines that it logs. */
export function openLog(brokers: string[], settings: Partial<KafkaSettings> = {}) {
  const { logger, lines } = recordingLogger()
  const log = new KafkaLog({ brokers, clientId: 'test', ...settings }, logger)
  onTestFinished(() => log.close())
  return { log, lines }
}

/** Reads one partition, and keeps all that is pushed. */
export class Reading implements Inbox {
  readonly records: ReturnType<typeof recordsOf> = []
  readonly subscription: Subscription
  /** There is room while fewer bytes than this have been pushed. */
  limit = Number.POSITIVE_INFINITY
  bytes = 0
  next: number
  end = -1
  halt: Halt | undefined

  constructor(log: KafkaLog, topic: Topic, request: Partial<ReadRequest> = {}) {
    this.next = request.offset ?? 0
    this.subscription = log.read({ topic, partition: 0, offset: 0, fixedPartitions: true, ...request }, this)
  }

  get values() {
    return this.records.map(({ value }) => value?.toString())
  }

  hasRoom() {
    return this.bytes < this.limit
  }

  push(batches: InputBatch[], next: number, end: number) {
    for (const batch of batches) {
      this.bytes += batch.size
      for (const record of recordsOf(batch, this.next)) this.records.push(record)
    }
    this.next = next
    this.end = end
  }

  fail(halt: Halt) {
    this.halt = halt
  }

  resume() {
    this.limit = Number.POSITIVE_INFINITY
    this.subscription.wake()
  }

  async reach(offset: number) {
    await eventually(() => this.halt !== undefined || (this.end >= 0 && this.next >= offset))
    if (this.halt) throw this.halt
    return this
  }

  halted() {
    return eventually(() => this.halt ?? false)
  }
}

/** Records whose values are the numbers from `start` up to `end`. */
export function numbered(start: number, end: number, partition = 0) {
  return Array.from({ length: end - start }, (_, i) => ({ value: String(start + i), partition }))
}

export const valuesOf = (records: { value: string }[]) => records.map(({ value }) => value)
