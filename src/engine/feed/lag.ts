import { parseTaskId } from '../../plan/task-id.ts'
import { measureTopic, type PlannedStage } from '../deployment.ts'
import type { Edges } from '../edges.ts'

/** Others may write to the topic too. */
const FRESH_MS = 1000

/** How many records of a feed's topic this application has yet to process, on any worker. */
export class TopicLag {
  readonly #topic: string
  readonly #reader: number | undefined
  readonly #limit: number
  readonly #edges: Pick<Edges, 'log' | 'ledger' | 'clock'>
  #measured = 0
  #measuredAt = -Infinity
  /** The feed's items up to here were in the topic when it was measured. */
  #counted: number

  constructor(
    topic: string,
    stage: PlannedStage,
    limit: number,
    items: number,
    edges: Pick<Edges, 'log' | 'ledger' | 'clock'>,
  ) {
    this.#topic = topic
    this.#reader = stage.readers.get(topic)
    this.#limit = limit
    this.#counted = items
    this.#edges = edges
  }

  /** `items` is how many the feed has taken, and `published` how many of those are known to be in the topic. */
  async isOver(items: number, published: number): Promise<boolean> {
    if (this.#reader === undefined) return false
    const isOver = (): boolean => this.#measured + items - this.#counted > this.#limit
    const { log, ledger, clock } = this.#edges
    if (!isOver() && clock.now() - this.#measuredAt < FRESH_MS) return false

    const [{ bounds }, rows] = await Promise.all([measureTopic(log, this.#topic, true), ledger.rows()])
    const done = bounds.map(({ start }) => start)
    for (const { task, positions } of rows) {
      const { stage, partition } = parseTaskId(task)
      if (stage === this.#reader)
        done[partition] = Math.max(done[partition] ?? 0, positions[this.#topic]?.offset ?? 0)
    }
    this.#measured = bounds.reduce((lag, { end }, partition) => lag + Math.max(0, end - done[partition]!), 0)
    this.#measuredAt = clock.now()
    this.#counted = published
    return isOver()
  }
}
