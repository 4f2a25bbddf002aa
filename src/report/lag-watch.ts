import type { InputFigures, TaskFigures } from '../engine/figures/figures.ts'
import type { Meter } from '../engine/figures/meter.ts'
import type { Clock } from '../engine/ports/clock.ts'
import type { Bounds, Log, ReadRequest, Topic } from '../engine/ports/log.ts'
import type { InputReport } from './report.ts'

const RETENTION_AGAIN_MS = 600_000
const PEEK_MS = 5000
/** How many records one look may fetch for their timestamps, since each can bring a megabyte. */
const PEEKS = 8

export interface LagWatchHost {
  /** Kafka itself, with no spool before it. */
  log: Log
  clock: Clock
  meter: Meter
  retentionMs: (topic: string) => Promise<number>
}

interface Known {
  offset: number
  end: number | undefined
  start: number
  /** The timestamp of the record at `offset`, if it has been asked for. */
  peeked: { timestamp: number | undefined } | undefined
}

/** Knows how far behind each input is. Kafka is asked only about those that their tasks do not keep up with. */
export class LagWatch {
  readonly #host: LagWatchHost
  #known = new Map<string, Known>()
  readonly #retention = new Map<string, { ms: number; readAt: number }>()

  constructor(host: LagWatchHost) {
    this.#host = host
  }

  reportOf({ partition }: TaskFigures, { topic, committed, reading }: InputFigures): InputReport {
    const known = this.#known.get(nameOf(topic, partition))
    const lag = Math.max(0, Math.max(known?.end ?? 0, reading?.end ?? 0) - committed.offset)
    const peeked = known?.offset === committed.offset ? known.peeked?.timestamp : undefined
    const oldestAt = peeked ?? reading?.oldestAt
    const ageMs = oldestAt === undefined ? null : Math.max(0, Math.round(this.#host.clock.now() - oldestAt))
    const oldestAgeMs = lag === 0 ? 0 : ageMs
    const retentionMs = this.#retention.get(topic)?.ms ?? Infinity
    const leftMs = oldestAgeMs === null || retentionMs === Infinity ? null : retentionMs - oldestAgeMs
    const isLost = committed.offset < (known?.start ?? 0)
    return { topic, lag, oldestAgeMs, retentionLeftMs: isLost ? 0 : leftMs && Math.max(0, leftMs) }
  }

  /** Throws while Kafka is away. What was known before then stays. */
  async look(tasks: TaskFigures[]): Promise<void> {
    const asked = new Map<string, Bounds[]>()
    const known = new Map<string, Known>()
    const arrived: [topic: string, records: number][] = []
    let peeks = 0
    for (const { partition, partitions, inputs } of tasks) {
      for (const { topic: name, committed, reading, isSource } of inputs) {
        const { cluster, id, offset } = committed
        const topic: Topic = { name, cluster, id, partitions }
        const before = this.#known.get(nameOf(name, partition))
        const isCurrent = reading?.isLevel && !reading.isPaused
        if (!isCurrent && !asked.has(name)) asked.set(name, await this.#bounds(topic))
        const bounds = asked.get(name)?.[partition]
        // A task that replays its spool knows only the spool's end. Only Kafka's own word takes an end back.
        const end = Math.max((bounds ?? before)?.end ?? 0, reading?.end ?? 0)
        const isStalled = before?.offset === offset && end > offset
        let peeked = isStalled ? before.peeked : undefined
        if (isStalled && !peeked && reading?.oldestAt === undefined && peeks++ < PEEKS)
          peeked = await this.#peek({ topic, partition, offset, fixedPartitions: false })
        if (before?.end !== undefined && (isCurrent || bounds))
          arrived.push([name, Math.max(0, end - before.end)])
        const start = bounds?.start ?? 0
        known.set(nameOf(name, partition), {
          offset,
          end: isCurrent || bounds ? end : undefined,
          start,
          peeked,
        })
        if (isSource) await this.#readRetention(name)
      }
    }
    this.#known = known
    for (const [topic, records] of arrived) this.#host.meter.count('arrived', topic, records)
  }

  /** A topic that was created anew has no bounds in which the old offsets mean anything. */
  async #bounds({ name, id }: Topic): Promise<Bounds[]> {
    const { log } = this.#host
    const topic = await log.describe(name)
    return topic.id === id ? log.bounds(topic) : []
  }

  async #readRetention(topic: string): Promise<void> {
    const readAt = this.#host.clock.now()
    if (readAt - (this.#retention.get(topic)?.readAt ?? -Infinity) < RETENTION_AGAIN_MS) return
    // Reading a topic does not take the right to see its settings.
    const ms = await this.#host.retentionMs(topic).catch(() => Infinity)
    this.#retention.set(topic, { ms, readAt })
  }

  async #peek(request: ReadRequest): Promise<Known['peeked']> {
    const { log, clock } = this.#host
    const { promise, resolve } = Promise.withResolvers<Known['peeked']>()
    let hasRoom = true
    const subscription = log.read(request, {
      hasRoom: () => hasRoom,
      push: (batches, next, end) => {
        if (batches.length === 0 && next < end) return
        hasRoom = false
        try {
          const cursor = batches[0]?.open(request.offset)
          resolve({ timestamp: cursor?.next() ? cursor.timestamp : undefined })
        } catch {
          resolve({ timestamp: undefined })
        }
        batches.at(-1)?.release()
      },
      fail: () => resolve({ timestamp: undefined }),
    })
    const cancel = clock.after(PEEK_MS, () => resolve(undefined))
    return promise.finally(() => {
      cancel()
      subscription.close()
    })
  }
}

function nameOf(topic: string, partition: number): string {
  return `${topic}/${partition}`
}
