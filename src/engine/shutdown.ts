import { Deadline } from './deadline.ts'
import type { Edges } from './edges.ts'
import type { Mirror } from './mirror.ts'
import type { Roster } from './roster.ts'

/** The part of the shutdown time that others get to take over. The rest is for the last commit. */
const HANDOVER_SHARE = 0.8
/** Beyond the shutdown time, for leaving the group. */
const LEAVE_MS = 1000
const ASK_AGAIN_MS = 200
const LAST_MIRROR_TRIES = 10

/** How a worker gives up its tasks and its place in the group. No server that hangs can make it late. */
export class Shutdown {
  readonly #edges: Edges
  readonly #roster: Roster
  readonly #mirror: Mirror
  readonly #takeover: Deadline
  readonly #lastCommit: Deadline
  readonly #exit: Deadline

  constructor(edges: Edges, roster: Roster, mirror: Mirror, shutdownMs: number) {
    this.#edges = edges
    this.#roster = roster
    this.#mirror = mirror
    this.#takeover = new Deadline(edges.clock, HANDOVER_SHARE * shutdownMs)
    this.#lastCommit = new Deadline(edges.clock, shutdownMs)
    this.#exit = new Deadline(edges.clock, shutdownMs + LEAVE_MS)
  }

  /** Leaves first, and works on until the others have claimed its tasks. Alone, it does as `commitAndLeave`. */
  async handOver(): Promise<void> {
    const { group, logger } = this.#edges
    const takeover = this.#takeover
    if (!(await takeover.wait(group.hasOthers()))) return this.commitAndLeave()
    logger.info({}, 'handing tasks to the other workers')
    await takeover.wait(this.#mirror.send())
    await takeover.wait(group.leave())
    this.#roster.assign([])
    while (!this.#roster.isEmpty && !takeover.isPast && (await takeover.wait(group.hasOthers()))) {
      await takeover.wait(this.#roster.emptied(), ASK_AGAIN_MS)
    }
    await this.#closeTasks()
    // Having left, it may write offsets only to a group that has emptied meanwhile.
    await this.#lastCommit.wait(this.#mirror.send())
  }

  async commitAndLeave(): Promise<void> {
    const lastCommit = this.#lastCommit
    await this.#closeTasks()
    // Other workers that finish at the same moment make the group rebalance, and it then takes no offsets.
    for (let tries = 1; !(await lastCommit.wait(this.#mirror.send())); tries++) {
      if (tries === LAST_MIRROR_TRIES || lastCommit.isPast) break
      await lastCommit.sleep(ASK_AGAIN_MS)
    }
    await this.#exit.wait(this.#edges.group.leave())
  }

  async #closeTasks(): Promise<void> {
    const roster = this.#roster
    roster.stop()
    await this.#lastCommit.wait(roster.emptied())
    if (roster.isEmpty) return
    this.#edges.logger.warn({}, 'out of time: what is not committed will be processed again')
    roster.abandon()
    // Only the local disk is left to wait for, and its folder may not be given up while it is open.
    await roster.emptied()
  }
}
