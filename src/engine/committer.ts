import { MillraceError, Unreachable } from '../error.ts'
import type { PressureSettings } from '../pressure/settings.ts'
import type { Edges } from './edges.ts'
import {
  type Batch,
  type CommitTerms,
  type DeadLetter,
  Fenced,
  Flood,
  RowsCondemned,
} from './ports/ledger.ts'
import type { Task } from './task.ts'

/** How often a commit that lost a deadlock is sent again before its tasks start over. */
const DEADLOCK_RETRIES = 3
/** The part of the lock timeout that one task gets while others wait their turn behind it. */
const HURRIED_SHARE = 0.1
/** Once so many tasks of a commit have each met a lock, the rest are not tried. */
const LOCKED_TASKS = 5

export interface Sealed {
  task: Task
  batch: Batch
}

/** Hears of each batch that the ledger has confirmed, with all of its dead letters. */
export type Confirmed = (batch: Batch, deadLetters: DeadLetter[]) => void

type CommitEdges = Pick<Edges, 'ledger' | 'clock' | 'meter'>

interface Manner {
  isApart: boolean
  isHurried: boolean
}

export function isLockTimeout(error: unknown): boolean {
  return error instanceof MillraceError && error.code === 'LOCK_TIMEOUT'
}

/** Commits sealed batches. Each task is then either confirmed or ended. */
export class Committer {
  readonly #edges: CommitEdges
  readonly #settings: PressureSettings
  readonly #confirmed: Confirmed

  constructor(edges: CommitEdges, settings: PressureSettings, confirmed: Confirmed) {
    this.#edges = edges
    this.#settings = settings
    this.#confirmed = confirmed
  }

  /** In one transaction. If that fails, they go one by one to find the tasks at fault, and the error is given. */
  async commitTogether(sealed: Sealed[]): Promise<unknown> {
    const error = await this.#commit(sealed, { isApart: false, isHurried: false })
    if (error === undefined) return undefined
    let lockTimeouts = 0
    let own: unknown = error
    const isShared = error instanceof Unreachable || sealed.length === 1
    for (const one of sealed) {
      if (!isShared && lockTimeouts < LOCKED_TASKS)
        own = await this.#commit([one], { isApart: false, isHurried: true })
      if (isLockTimeout(own)) lockTimeouts++
      if (own !== undefined) one.task.fail(own)
    }
    return error
  }

  async commitApart(one: Sealed, isHurried: boolean): Promise<void> {
    const error = await this.#commit([one], { isApart: true, isHurried })
    if (error !== undefined) one.task.fail(error)
  }

  /** Ends the tasks that an error names, and goes on without them. Gives any other error. */
  async #commit(offered: Sealed[], manner: Manner): Promise<unknown> {
    for (let deadlocks = 0; ; ) {
      const group = offered.filter(({ task }) => !task.hasEnded)
      try {
        if (group.length > 0) await this.#send(group, manner)
        return undefined
      } catch (error) {
        const named = group.filter(({ task }) => names(error, task))
        for (const { task } of named) task.end(error)
        const isDeadlock = error instanceof MillraceError && error.code === 'DEADLOCK'
        if (named.length === 0 && !(isDeadlock && deadlocks++ < DEADLOCK_RETRIES)) return error
      }
    }
  }

  async #send(group: Sealed[], { isApart, isHurried }: Manner): Promise<void> {
    const { lockMs, statementMs, recordAttempts } = this.#settings
    const vet = (rejected: DeadLetter[]): void => {
      for (const one of group) one.task.vet(deadLettersOf(one, rejected))
    }
    vet([])
    const terms = {
      isApart,
      lockMs: Math.ceil(lockMs * (isHurried ? HURRIED_SHARE : 1)),
      statementMs,
      recordAttempts,
      vet,
    }
    const batches = group.map(({ batch }) => batch)
    const rejected = await this.#timed(batches, terms)
    for (const { task, batch } of group) {
      const deadLetters = deadLettersOf({ task, batch }, rejected)
      task.confirm(batch, deadLetters)
      this.#edges.meter?.confirmed(task, batch, deadLetters, this.#edges.clock.now())
      this.#confirmed(batch, deadLetters)
    }
  }

  #timed(batches: Batch[], terms: CommitTerms): Promise<DeadLetter[]> {
    const { ledger, clock, meter } = this.#edges
    if (meter === undefined) return ledger.commit(batches, terms)
    const start = clock.now()
    const records = batches.reduce((sum, batch) => sum + batch.records, 0)
    return ledger.commit(batches, { ...terms, accounted: (accounts) => meter.accounted(accounts) }).then(
      (rejected) => {
        meter.committed(records, clock.now() - start)
        return rejected
      },
      (error) => {
        meter.countError('commitFailures', error)
        if (isLockTimeout(error)) meter.count('timeouts', 'lock')
        else if (clock.now() - start >= terms.statementMs) meter.count('timeouts', 'statement')
        throw error
      },
    )
  }
}

function names(error: unknown, task: Task): boolean {
  if (error instanceof Flood || error instanceof RowsCondemned) return task.owns(error.last)
  return error instanceof Fenced && error.tasks.includes(task.id)
}

function deadLettersOf({ task, batch }: Sealed, rejected: DeadLetter[]): DeadLetter[] {
  return batch.deadLetters.concat(rejected.filter((letter) => task.owns(letter)))
}
