import type { MessagePort } from 'node:worker_threads'
import type { Bounds, Inbox, Log, ReadRequest, Subscription, Topic } from '../../engine/ports/log.ts'
import type { Halt } from '../../error.ts'
import { free } from '../../state/free.ts'
import { isFetchBuffer } from '../fetch/fetch-buffers.ts'
import { originOf } from '../record-batch/bad-batch.ts'
import { connect, type PackedError, type Remote, unpackError } from './channel.ts'
import type { LogHost } from './log-host.ts'
import { type Parcel, unpackBatches } from './parcel.ts'

/** One call of an inbox. */
export type Delivery =
  | { id: number; parcel: Parcel | undefined; next: number; end: number; fetchMs: number | undefined }
  | { id: number; halt: PackedError }

export interface LogEvents {
  take(deliveries: Delivery[]): void
}

interface Reading {
  inbox: Inbox
  origin: string
  /** As the other side has been told. */
  isFull: boolean
}

/** The worker's side of the log. */
export class LogProxy implements Log {
  readonly #host: Remote<LogHost>
  readonly #readings = new Map<number, Reading>()
  readonly #woken: number[] = []
  readonly #transfers: ArrayBuffer[] = []
  #lastId = 0

  constructor(port: MessagePort) {
    const events: LogEvents = { take: (deliveries) => this.#take(deliveries) }
    this.#host = connect<LogHost>(port, events, this.#transfers)
  }

  describe(topic: string): Promise<Topic> {
    return this.#host.describe(topic)
  }

  bounds(topic: Topic, withOpen?: boolean): Promise<Bounds[]> {
    return this.#host.bounds(topic, withOpen)
  }

  read(request: ReadRequest, inbox: Inbox): Subscription {
    const id = ++this.#lastId
    const reading = { inbox, origin: originOf(request), isFull: !inbox.hasRoom() }
    this.#readings.set(id, reading)
    void this.#host.read(id, request, !reading.isFull)
    return {
      wake: () => {
        if (reading.isFull) this.#wake(id)
        reading.isFull = false
      },
      close: () => {
        if (this.#readings.delete(id)) void this.#host.unsubscribe(id)
      },
    }
  }

  /** Partitions that get room together go in one message. Else the first would take all of it, every time. */
  #wake(id: number): void {
    if (this.#woken.push(id) === 1) queueMicrotask(() => void this.#host.wake.asEvent(this.#woken.splice(0)))
  }

  readonly #free = (bytes: Buffer): void => {
    const buffer = bytes.buffer as ArrayBuffer
    if (isFetchBuffer(buffer)) {
      this.#transfers.push(buffer)
      void this.#host.reuse.asEvent(buffer)
    } else {
      free(bytes)
    }
  }

  #take(deliveries: Delivery[]): void {
    for (const delivery of deliveries) {
      const reading = this.#readings.get(delivery.id)
      if (reading === undefined) continue
      const { inbox, origin } = reading
      if ('halt' in delivery) inbox.fail(unpackError(delivery.halt) as Halt)
      else
        inbox.push(
          delivery.parcel ? unpackBatches(delivery.parcel, origin, this.#free) : [],
          delivery.next,
          delivery.end,
          delivery.fetchMs,
        )
    }
    // Queues share a budget, so a delivery to one can fill them all.
    const filled: number[] = []
    for (const [id, reading] of this.#readings) {
      if (reading.isFull || reading.inbox.hasRoom()) continue
      reading.isFull = true
      filled.push(id)
    }
    if (filled.length > 0) void this.#host.pause.asEvent(filled)
  }
}
