import type { Agenda } from '../../operators/agenda.ts'
import type { Trace } from '../../operators/trace.ts'
import { agendaItemOf, NO_OFFSET } from '../origin.ts'
import type { Replay } from '../ports/ledger.ts'
import type { Head } from '../read/head.ts'
import type { EventTime } from '../time/event-time.ts'
import type { Units } from '../units.ts'
import type { Branches } from './branches.ts'
import { decodeRerun } from './rerun.ts'
import { storedRecord } from './stored-record.ts'

/** What a replayer gets from its task. */
export interface ReplayerHost {
  heads: readonly Head[]
  agendas: Agenda[]
  replays: Map<string, (item: never, seen: number) => void>
  branches: Branches
  time: EventTime
  units: Units
}

const GONE = 'the topology no longer has its step, or has other state before it'

/** Finds what to run for a dead letter, in today's code. It must come before the task has read any input. */
export class Replayer {
  readonly #host: ReplayerHost

  constructor(host: ReplayerHost) {
    this.#host = host
  }

  /** Runs it as the running unit, or gives the reason why it cannot be. Throws what its steps throw. */
  replay(letter: Replay): string | undefined {
    const { heads, branches } = this.#host
    // Its row would replace a newer one, so there is nothing left to do.
    if (letter.isOvertaken) return undefined
    const head = heads.find(({ of }) => of.topic === letter.topic)
    if (
      letter.rerun === null &&
      !letter.holdsKey &&
      letter.code.startsWith('ROW_') &&
      letter.reason.includes('(SQLSTATE')
    ) {
      return 'an earlier release kept it, and did not note which row was rejected'
    }
    const rerun = letter.rerun && decodeRerun(letter.rerun)
    if (rerun && 'obstacle' in rerun) return rerun.obstacle
    if (rerun && 'item' in rerun) {
      const replay = this.#host.replays.get(rerun.step)
      replay?.(rerun.item as never, this.#traceOf(letter, letter.timestamp).seen)
      return replay ? undefined : GONE
    }
    if (rerun && 'place' in rerun) {
      const forward = branches.at(rerun.step, rerun.place)
      forward?.(rerun.value, rerun.key, this.#traceOf(letter, rerun.time))
      return forward ? undefined : GONE
    }
    if (letter.offset === NO_OFFSET) return this.#fire(letter)
    if (head === undefined) return 'it does not come from a topic: mend it where its feed reads it'
    const forward = rerun ? branches.upTo(head.of.next, rerun.step, rerun.nth) : head.forward
    if (forward === undefined) return GONE
    head.borrowUnskipped(storedRecord(letter), () => this.#host.units.run(head, forward))
    return undefined
  }

  #fire(letter: Replay): string | undefined {
    const { name, item } = agendaItemOf(letter)
    const agenda = this.#host.agendas.find((each) => each.name === name)
    agenda?.fire(item, this.#traceOf(letter, letter.timestamp))
    return agenda ? undefined : GONE
  }

  #traceOf({ topic, partition, offset, headers }: Replay, time: number): Trace {
    const { reached, own } = this.#host.time
    return {
      time,
      seen: Math.max(reached, own),
      topic,
      partition,
      offset,
      headers: offset === NO_OFFSET ? [] : headers,
    }
  }
}
