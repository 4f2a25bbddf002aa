import type { Output } from '../engine/ports/output.ts'
import { type CommitId, sequenceOf } from '../state/commit-id.ts'
import type { Survey } from './ports.ts'

/** What a commit counts for beside its bytes, so that the limit bounds their number too. */
const COMMIT_BYTES = 4096
/** One Kafka transaction takes this much, or one larger commit. */
const TRANSACTION_BYTES = 8 * 1024 * 1024

/** One commit's output. What an earlier owner left is only in the ledger. */
export interface Entry {
  commit: CommitId
  bytes: number
  encoded: Buffer | undefined
}

/** The confirmed commits that a task has in the outbox, in order: first the published, and then the rest. */
export class Backlog {
  bytes = 0
  #entries: Entry[] = []
  #published = 0

  get isEmpty(): boolean {
    return this.#entries.length === 0
  }

  add(commit: CommitId, { bytes, encoded }: Output): void {
    this.#entries.push({ commit, bytes, encoded })
    this.bytes += bytes + COMMIT_BYTES
  }

  /** Takes the ledger's word for the commits up to a sequence number. */
  adopt(waiting: Survey['waiting'], until: number): void {
    const held = new Map(this.#entries.map(({ commit, encoded }) => [commit, encoded]))
    const published = this.published()?.through
    this.#entries = waiting
      .filter(({ commit }) => sequenceOf(commit) <= until)
      .map(({ commit, bytes }) => ({ commit, bytes, encoded: held.get(commit) }))
      .concat(this.#entries.filter(({ commit }) => sequenceOf(commit) > until))
    this.bytes = sizeOf(this.#entries)
    this.#published = 0
    if (published) this.markPublished(published)
  }

  /** What the next transaction carries. */
  next(): Entry[] {
    let end = this.#published
    for (let bytes = 0; end < this.#entries.length; end++) {
      bytes += this.#entries[end]!.bytes + COMMIT_BYTES
      if (bytes > TRANSACTION_BYTES && end > this.#published) break
    }
    return this.#entries.slice(this.#published, end)
  }

  markPublished(through: CommitId): void {
    this.#published = this.#countThrough(through)
    for (let i = this.#published - 1; this.#entries[i]?.encoded; i--) this.#entries[i]!.encoded = undefined
  }

  /** What is published, and not yet removed. */
  published(): { from: number; through: CommitId } | undefined {
    const last = this.#entries[this.#published - 1]
    return last && { from: sequenceOf(this.#entries[0]!.commit), through: last.commit }
  }

  markRemoved(through: CommitId): void {
    const removed = this.#entries.splice(0, this.#countThrough(through))
    this.bytes -= sizeOf(removed)
    this.#published = Math.max(this.#published - removed.length, 0)
  }

  #countThrough(through: CommitId): number {
    return this.#entries.findIndex(({ commit }) => commit === through) + 1
  }
}

function sizeOf(entries: Entry[]): number {
  return entries.reduce((sum, { bytes }) => sum + bytes + COMMIT_BYTES, 0)
}
