import type { Position } from '../engine/ports/ledger.ts'
import type { FrameHeader } from './frame.ts'

/** A run is read in one piece, so it is as large as a fetch. */
export const RUN_BYTES = 1024 * 1024

/** Which topic offsets belong to. One that is created again under the same name is another. */
export type TopicId = Pick<Position, 'cluster' | 'id'>

/** Frames that follow each other in one segment and in offsets, described as if they were one. */
export interface Run extends FrameHeader {
  segment: number
  position: number
}

export function isSameTopic(a: TopicId, b: TopicId): boolean {
  return a.id === b.id && a.cluster === b.cluster
}

/** The index of one partition's spool. Runs may overlap, and leave gaps. */
export class Runs {
  /** In the order of their first offsets. */
  #runs: Run[] = []

  get all(): readonly Run[] {
    return this.#runs
  }

  add(run: Run): void {
    const index = this.#runs.findLastIndex(({ from }) => from <= run.from)
    const before = this.#runs[index]
    if (before === undefined || !continues(before, run)) {
      this.#runs.splice(index + 1, 0, run)
      return
    }
    // Whoever is reading the shorter run keeps it as it was.
    const sums = { bytes: before.bytes + run.bytes, records: before.records + run.records }
    this.#runs[index] = { ...before, ...sums, next: run.next }
  }

  dropSegments(segments: number[]): void {
    const dropped = new Set(segments)
    this.#runs = this.#runs.filter(({ segment }) => !dropped.has(segment))
  }

  /** The run that covers `offset`, or else the first after it. */
  from(topic: TopicId, offset: number): Run | undefined {
    return this.#runs.find((run) => run.next > offset && isSameTopic(run, topic))
  }

  at(topic: TopicId, offset: number): Run | undefined {
    const run = this.from(topic, offset)
    return run && run.from <= offset ? run : undefined
  }

  /** The first offset from `offset` on that no run covers. */
  gapFrom(topic: TopicId, offset: number): number {
    let gap = offset
    for (const run of this.#runs) {
      if (run.from > gap) break
      if (run.next > gap && isSameTopic(run, topic)) gap = run.next
    }
    return gap
  }

  /** Where the last run of the topic ends. */
  end(topic: TopicId): number {
    return this.#runs.findLast((run) => isSameTopic(run, topic))?.next ?? 0
  }
}

/** Whether the ledger, at `confirmed`, has yet to commit some of the run. */
export function isUnacked(run: Run, confirmed: Position | undefined): boolean {
  return confirmed === undefined || !isSameTopic(run, confirmed) || run.next > confirmed.offset
}

function continues(before: Run, run: Run): boolean {
  return (
    before.segment === run.segment &&
    before.position + before.bytes === run.position &&
    before.next === run.from &&
    before.bytes + run.bytes <= RUN_BYTES &&
    before.maxPartitions === run.maxPartitions &&
    before.keyId === run.keyId &&
    isSameTopic(before, run)
  )
}
