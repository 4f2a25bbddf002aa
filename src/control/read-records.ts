import type { InputBatch, Log, ReadRequest, RecordCursor } from '../engine/ports/log.ts'
import { Unreachable } from '../error.ts'

/** The log waits an outage out, and a command should not. */
const PATIENCE_MS = 30_000

/** A partition's records from the request's offset up to `end`. The cursor is valid until the next. */
export async function* readRecords(
  log: Log,
  request: ReadRequest,
  end: number,
): AsyncGenerator<RecordCursor> {
  const fetched: InputBatch[] = []
  let next = request.offset
  let failure: unknown
  let wake = (): void => {}
  if (next >= end) return
  const subscription = log.read(request, {
    hasRoom: () => fetched.length === 0 && next < end,
    push(batches, after) {
      for (const batch of batches) fetched.push(batch)
      const hasMoved = after > next
      next = after
      if (hasMoved) wake()
    },
    fail(halt) {
      failure = halt
      wake()
    },
  })
  try {
    for (;;) {
      for (let batch = fetched.shift(); batch !== undefined; batch = fetched.shift()) {
        for (const record = batch.open(request.offset); record.next(); ) {
          if (record.offset >= end) return
          yield record
        }
        batch.release()
      }
      if (failure !== undefined) throw failure
      if (next >= end) return
      const { promise, resolve, reject } = Promise.withResolvers<void>()
      const message = `Kafka sends nothing of ${request.topic.name}/${request.partition}. Check its leader`
      const timer = setTimeout(() => reject(new Unreachable('KAFKA_UNREACHABLE', message)), PATIENCE_MS)
      wake = resolve
      subscription.wake()
      await promise.finally(() => clearTimeout(timer))
    }
  } finally {
    subscription.close()
  }
}
