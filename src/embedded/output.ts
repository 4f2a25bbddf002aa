import type { Destination, TopicLimits } from '../engine/ports/output.ts'
import { decodeOutput } from '../outbox/encoded-output.ts'
import type { OutputLog, Producer } from '../outbox/ports.ts'
import type { TaskId } from '../plan/task-id.ts'
import type { CommitId } from '../state/commit-id.ts'
import type { EmbeddedLog } from './log.ts'

/** Those of a topic that Kafka creates with its defaults. */
export const DEFAULT_LIMITS: TopicLimits = {
  maxBatchBytes: 1_048_588,
  needsKey: false,
  maxAgeMs: Infinity,
  maxLeadMs: 3_600_000,
}

/** Those of a repartition topic, which takes any timestamp. */
export const TIMELESS_LIMITS: TopicLimits = { ...DEFAULT_LIMITS, maxLeadMs: Infinity }

/** Writes to the embedded log, and creates each topic when it is first asked for. */
export class EmbeddedOutput implements OutputLog {
  readonly #log: EmbeddedLog
  readonly #partitionsOf: (topic: string) => number
  readonly #limits: TopicLimits
  readonly #markers = new Map<TaskId, CommitId>()
  readonly #internal = new Set<string>()

  constructor(
    log: EmbeddedLog,
    partitionsOf: (topic: string) => number,
    limits: TopicLimits = DEFAULT_LIMITS,
  ) {
    this.#limits = limits
    this.#log = log
    this.#partitionsOf = partitionsOf
  }

  async destination(name: string): Promise<Destination> {
    const partitions = this.#log.ensure(name, this.#partitionsOf(name)).length
    return {
      name,
      partitions,
      limits: this.#internal.has(name) ? TIMELESS_LIMITS : this.#limits,
    }
  }

  async ensureOutput(topic: string): Promise<void> {
    await this.destination(topic)
  }

  async ensureInternal(topic: string, partitions: number): Promise<void> {
    this.#internal.add(topic)
    this.#log.ensure(topic, partitions)
  }

  async purge(): Promise<void> {}

  /** Publishing takes no time, so an earlier producer has no open transaction to be fenced from. */
  async producer(task: TaskId): Promise<Producer> {
    const publish = async (outputs: Buffer[], marker: CommitId): Promise<void> => {
      for (const { topic, partition, batch } of outputs.flatMap(decodeOutput)) {
        this.#log.partitions(topic)[partition]!.appendBatch(batch)
      }
      this.#markers.set(task, marker)
    }
    return { marker: this.#markers.get(task), publish, close() {} }
  }
}
