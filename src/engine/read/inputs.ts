import { Halt } from '../../error.ts'
import type { StageInput } from '../../plan/stages.ts'
import { parseTaskId } from '../../plan/task-id.ts'
import type { PlannedStage } from '../deployment.ts'
import type { InputHost } from '../input.ts'
import type { Batch, TaskRow } from '../ports/ledger.ts'
import type { EventTime } from '../time/event-time.ts'
import { type Head, noOutcomes } from './head.ts'
import { RepartitionHead } from './repartition-head.ts'
import { SourceHead } from './source-head.ts'

/** With more lag than this, a task lets its batch grow. */
export const BEHIND_RECORDS = 2000

/** A task's inputs, merged by time. */
export class Inputs {
  /** Tables first, which is how a tie is broken. */
  readonly heads: Head[]
  /** Whether `next` last found that it must wait for a fetch. */
  isDry = true
  /** Whether it last gave nothing only so that its caller looks at its limits. */
  isOnBreak = false
  readonly #only: Head | undefined

  constructor(stage: PlannedStage, row: TaskRow, time: EventTime, host: InputHost) {
    const { partitions, stores } = stage.plan
    const { partition } = parseTaskId(row.task)
    const isFixed = stores.length > 0
    const missing = stage.inputs.find(({ topic }) => row.positions[topic] === undefined)
    if (missing && isFixed) {
      const message = `${missing.topic} has no partition ${partition}, and the topics that it meets have: give it ${partitions}`
      throw new Halt('NOT_COPARTITIONED', message)
    }
    const open = (of: StageInput): Head => {
      const { cluster, id, offset, skips } = row.positions[of.topic]!
      const topic = { name: of.topic, cluster, id, partitions }
      const request = { topic, partition, offset, fixedPartitions: isFixed && of.source !== undefined }
      return of.source
        ? new SourceHead(of, request, skips, host, stage.usesTime)
        : new RepartitionHead(of, request, skips, host, time.upstreams.get(of.topic))
    }
    const present = stage.inputs.filter(({ topic }) => row.positions[topic] !== undefined)
    this.heads = present.toSorted((a, b) => Number(b.isTable) - Number(a.isTable)).map(open)
    this.#only = this.heads.length === 1 ? this.heads[0] : undefined
  }

  /** The sum of the offsets, which rises with every record. */
  get progress(): number {
    return this.heads.reduce((sum, { input }) => sum + input.offset, 0)
  }

  get lag(): number {
    return this.heads.reduce((sum, { input }) => sum + Math.max(0, input.lag), 0)
  }

  get isBehind(): boolean {
    return this.lag > BEHIND_RECORDS
  }

  /** Whether the log has shown that every input is processed to its end. */
  get isLevel(): boolean {
    return this.heads.every(({ input }) => input.queue.isLevel && input.lag <= 0)
  }

  /** The input whose record comes next, if any may be taken now. */
  next(): Head | undefined {
    const only = this.#only
    if (only === undefined) return this.#merge()
    const isLoaded = only.load()
    this.isDry = !isLoaded && only.input.isDry
    this.isOnBreak = !isLoaded && !this.isDry
    return isLoaded ? only : undefined
  }

  /** Moves the positions in a commit's row, and takes the counts since the last call. */
  seal(row: TaskRow): Pick<Batch, 'dropped' | 'counts'> {
    const counts: Batch['counts'] = {}
    let dropped = 0
    row.positions = { ...row.positions }
    for (const head of this.heads) {
      const { of, input } = head
      row.positions[of.topic] = { ...row.positions[of.topic]!, offset: input.offset }
      counts[of.topic] = { ...head.outcomes, dropped: input.dropped }
      dropped += input.dropped
      head.outcomes = noOutcomes()
      input.dropped = 0
      input.seal()
    }
    return { dropped, counts }
  }

  close(): void {
    for (const { input } of this.heads) input.close()
  }

  #merge(): Head | undefined {
    let first: Head | undefined
    let isLoading = false
    let mustWait = false
    let isBreak = false
    for (const head of this.heads) {
      isLoading ||= head.isLoading
      if (head.load()) {
        if (first === undefined || (!first.of.loadsFirst && (head.of.loadsFirst || isEarlier(head, first))))
          first = head
      } else if (!head.input.isDry) {
        isBreak = true
      } else {
        mustWait ||= !head.input.queue.isLevel
        // Even one that is level may yet get what the others wait for, such as the rest of a table.
        head.input.queue.insist()
      }
    }
    if (isLoading && !first?.of.loadsFirst) first = undefined
    this.isDry = !isBreak && (mustWait || first === undefined)
    this.isOnBreak = isBreak
    return isBreak || mustWait ? undefined : first
  }
}

function isEarlier(head: Head, other: Head): boolean {
  return head.time - head.skew < other.time - other.skew
}
