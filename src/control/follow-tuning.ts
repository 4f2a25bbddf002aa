import { isDeepStrictEqual } from 'node:util'
import { Chores } from '../engine/chores.ts'
import type { Edges } from '../engine/edges.ts'
import type { Worker } from '../engine/worker.ts'
import { messageOf } from '../error.ts'
import { readTuning } from '../postgres/ledger/tunings.ts'
import type { Sql } from '../postgres/sql.ts'
import type { Tuning } from '../pressure/tuning.ts'

const LOOK_MS = 2000

/** Hands a worker what `millrace tune` sets, until the result is stopped. */
export function followTuning(
  worker: Worker,
  sql: Sql,
  application: string,
  { clock, logger }: Pick<Edges, 'clock' | 'logger'>,
): Chores {
  // The worker itself names any trouble with Postgres.
  const chores = new Chores(clock, (error) => logger.debug({}, `cannot read the tuning: ${messageOf(error)}`))
  let known: Tuning = {}
  chores.every(LOOK_MS, async () => {
    if (worker.condition.state === 'paused' && worker.condition.bottleneck === 'sink') return
    const tuning = await readTuning(sql, application)
    if (isDeepStrictEqual(tuning, known)) return
    known = tuning
    worker.tune(tuning)
    logger.info(tuning, 'the tuning has changed')
  })
  return chores
}
