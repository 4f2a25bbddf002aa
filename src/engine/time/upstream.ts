import { parseTaskId, type TaskId } from '../../plan/task-id.ts'
import type { SavedMarks } from '../ports/ledger.ts'
import { addMark, clearSum, type Mark, noMark } from './mark.ts'

const STAGES = 0x10000

/** A task's id as one number, which is cheaper to read from each record. */
export function writerNumber(stage: number, partition: number): number {
  return partition * STAGES + stage
}

/** The last marks of the tasks that write one repartition topic. */
export class Upstream {
  readonly sum: Mark = noMark()
  readonly #marks = new Map<number, Mark>()
  readonly #stages = new Set<number>()
  // Records come in runs from one writer, so the sum of the others is kept.
  #writer = -1
  #current = noMark()
  readonly #others = noMark()

  constructor(writers: TaskId[], saved: SavedMarks = {}) {
    for (const { stage, partition } of writers.map(parseTaskId)) {
      const writer = writerNumber(stage, partition)
      this.#stages.add(stage)
      const [time, soft, bound, isLevel] = saved[writer] ?? []
      this.#marks.set(writer, time === undefined ? noMark() : ({ time, soft, bound, isLevel } as Mark))
    }
    this.#marks.values().reduce(addMark, clearSum(this.sum))
  }

  /** Returns whether that was news. */
  hear(writer: number, { time, soft, bound, isLevel }: Mark): boolean {
    if (writer !== this.#writer) {
      // A stage that a deploy has removed would hold time at its last mark for good.
      if (!this.#stages.has(writer % STAGES)) return false
      this.#turnTo(writer)
    }
    const mark = this.#current
    const reached = Math.max(mark.time, time)
    const isNews =
      reached !== mark.time || mark.bound !== bound || mark.soft !== soft || (isLevel && !mark.isLevel)
    if (!isNews) return false
    mark.time = reached
    mark.soft = Math.max(soft, reached)
    mark.bound = Math.max(bound, reached)
    mark.isLevel ||= isLevel
    addMark(addMark(clearSum(this.sum), this.#others), mark)
    return true
  }

  save(): SavedMarks {
    const saved: SavedMarks = {}
    for (const [writer, { time, soft, bound, isLevel }] of this.#marks)
      saved[writer] = [time, soft, bound, isLevel]
    return saved
  }

  /** A writer that is not known has been added since the task opened. */
  #turnTo(writer: number): void {
    this.#writer = writer
    this.#current = this.#marks.get(writer) ?? noMark()
    this.#marks.set(writer, this.#current)
    clearSum(this.#others)
    for (const mark of this.#marks.values()) if (mark !== this.#current) addMark(this.#others, mark)
  }
}
