import type { Topology } from '../dsl/graph.ts'
import type { TaskId } from '../plan/task-id.ts'
import { Chores } from './chores.ts'
import type { Edges } from './edges.ts'
import type { Loop } from './loop.ts'
import type { Roster } from './roster.ts'
import type { Spooling } from './spooling.ts'
import { Stalls } from './stalls.ts'

const LOOK_MS = 500
const ONLY_COPIES_MS = 2000
/** A spool that is this far behind is still filled after a recovery, since retention may overtake its replay. */
const LONG_REPLAY_MS = 60_000

/** What the spool's upkeep gets from its worker. */
export interface SpoolUpkeepHost extends Edges {
  topology: Topology
  loop: Loop
  roster: Roster
  spooling: Spooling
  trouble: (error: unknown) => void
}

/** Decides whose input is spooled. */
export class SpoolUpkeep {
  /** Spools a task's input for as long as it is true, beside the stalls that are found here. */
  isHeldUp: (task: TaskId) => boolean = () => false
  readonly #host: SpoolUpkeepHost
  readonly #stalls: Stalls
  readonly #chores: Chores
  #hasStarted = false

  constructor(host: SpoolUpkeepHost) {
    this.#host = host
    this.#stalls = new Stalls(host.roster, host.loop, host.clock)
    this.#chores = new Chores(host.clock, host.trouble)
  }

  /** Does nothing the second time. */
  start(): void {
    if (this.#hasStarted) return
    this.#hasStarted = true
    this.#chores.every(LOOK_MS, () => this.#fill())
    this.#chores.every(ONLY_COPIES_MS, () => this.#host.spooling.findOnlyCopies())
  }

  stop(): void {
    this.#chores.stop()
  }

  #fill(): Promise<void> {
    const { roster, spooling, topology, clock } = this.#host
    if (spooling.stages.length === 0)
      return spooling.fillWithoutPlan(topology.sources.map(({ topic }) => topic))
    if (!roster.isDeployed) return spooling.fill(roster.given)
    const stalled = this.#stalls.look()
    for (const { task, oldest } of spooling.holdings()) {
      if (clock.now() - oldest.spooledAt >= LONG_REPLAY_MS) stalled.add(task)
    }
    return spooling.fill(
      [...roster.tenures.keys()].filter((task) => stalled.has(task) || this.isHeldUp(task)),
    )
  }
}
