import type { MessagePort } from 'node:worker_threads'
import type { Bounds, Log, ReadRequest, Subscription, Topic } from '../../engine/ports/log.ts'
import { reuseFetchBuffer } from '../fetch/fetch-buffers.ts'
import type { RecordBatch } from '../record-batch/read.ts'
import { connect, packError, type Remote } from './channel.ts'
import type { Delivery, LogEvents } from './log-proxy.ts'
import { packBatches } from './parcel.ts'

/** The worker's queues are known here only after the fact, so this bounds how far fetches can overshoot them. */
const MAX_UNTAKEN_BYTES = 6 * 1024 * 1024
/** What a delivery counts for beside its batches. */
const DELIVERY_BYTES = 1024

/** The Kafka thread's side of the log. */
export class LogHost {
  readonly #log: Log
  readonly #worker: Remote<LogEvents>
  readonly #subscriptions = new Map<number, Subscription>()
  readonly #full = new Set<number>()
  readonly #transfers: ArrayBuffer[] = []
  #deliveries: Delivery[] = []
  #untakenBytes = 0

  constructor(port: MessagePort, log: Log) {
    this.#log = log
    this.#worker = connect<LogEvents>(port, this, this.#transfers)
  }

  describe(topic: string): Promise<Topic> {
    return this.#log.describe(topic)
  }

  bounds(topic: Topic, withOpen?: boolean): Promise<Bounds[]> {
    return this.#log.bounds(topic, withOpen)
  }

  read(id: number, request: ReadRequest, hasRoom: boolean): void {
    if (!hasRoom) this.#full.add(id)
    const subscription = this.#log.read(request, {
      hasRoom: () => this.#untakenBytes < MAX_UNTAKEN_BYTES && !this.#full.has(id),
      push: (batches, next, end, fetchMs) => {
        const parcel = batches.length > 0 ? packBatches(batches as RecordBatch[]) : undefined
        this.#deliver({ id, parcel, next, end, fetchMs })
      },
      fail: (halt) => this.#deliver({ id, halt: packError(halt) }),
    })
    this.#subscriptions.set(id, subscription)
  }

  wake(ids: number[]): void {
    for (const id of ids) if (this.#full.delete(id)) this.#subscriptions.get(id)?.wake()
  }

  /** It comes before the answer to the deliveries that filled these queues, and before any `wake` for them. */
  pause(ids: number[]): void {
    for (const id of ids) this.#full.add(id)
  }

  reuse(buffer: ArrayBuffer): void {
    reuseFetchBuffer(buffer)
  }

  unsubscribe(id: number): void {
    this.#subscriptions.get(id)?.close()
    this.#subscriptions.delete(id)
    this.#full.delete(id)
  }

  /** All that one response brought goes in one message. */
  #deliver(delivery: Delivery): void {
    this.#untakenBytes += sizeOf(delivery)
    if (this.#deliveries.push(delivery) === 1) queueMicrotask(() => void this.#send())
  }

  async #send(): Promise<void> {
    const deliveries = this.#deliveries
    this.#deliveries = []
    const bytes = deliveries.reduce((sum, delivery) => sum + sizeOf(delivery), 0)
    for (const delivery of deliveries)
      if ('parcel' in delivery && delivery.parcel) this.#transfers.push(delivery.parcel.buffer)
    await this.#worker.take(deliveries)
    const wasWaiting = this.#untakenBytes >= MAX_UNTAKEN_BYTES
    this.#untakenBytes -= bytes
    if (!wasWaiting) return
    for (const [id, subscription] of this.#subscriptions) if (!this.#full.has(id)) subscription.wake()
  }
}

function sizeOf(delivery: Delivery): number {
  return DELIVERY_BYTES + ('parcel' in delivery ? (delivery.parcel?.buffer.byteLength ?? 0) : 0)
}
