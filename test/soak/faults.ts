import assert from 'node:assert/strict'
import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { DAMAGE } from '../faults/lmdb-damage.ts'
import { holdings } from '../faults/owners.ts'
import type { Random } from '../simulation/world/random.ts'
import { eventually } from '../support/eventually.ts'
import type { Rig, Seat } from './rig.ts'

/** Causes a fault and then ends it. It does not wait for the workers to recover. */
type Fault = (rig: Rig, random: Random) => Promise<unknown>

const WITH_ROWS = { matching: /seen/ }

const mortal = (rig: Rig, random: Random): Seat => random.pick(rig.seats.slice(1))

/** A seat whose worker is committing. */
async function working(rig: Rig, random: Random): Promise<Seat> {
  await rig.settle()
  return random.pick(rig.seats)
}

/** The session timeout is three seconds, so some absences outlast it and some do not. */
const absence = (random: Random): Promise<void> => sleep(random.integer(0, 5000))

async function crash(rig: Rig, seat: Seat, meanwhile: () => unknown): Promise<void> {
  assert.ok(seat.worker.running, `Worker ${seat.worker.pid} ended by itself`)
  await seat.worker.kill()
  await meanwhile()
  rig.refill(seat)
}

async function freeze(rig: Rig, { worker }: Seat): Promise<void> {
  worker.signal('SIGSTOP')
  await sleep(1000)
  await rig.job.progress()
  worker.signal('SIGCONT')
}

export const FAULTS: Record<string, Fault> = {
  'kill -9': (rig, random) => crash(rig, mortal(rig, random), () => absence(random)),

  'state folder deleted, worker killed': (rig, random) => {
    const seat = mortal(rig, random)
    return crash(rig, seat, () => rmSync(seat.worker.stateDir, { recursive: true, force: true }))
  },

  'state folder deleted, worker running': async (rig, random) => {
    const { worker } = await working(rig, random)
    rmSync(worker.stateDir, { recursive: true, force: true })
  },

  'state damaged': async (rig, random) => {
    // A restart first, since the folder may have been deleted.
    const seat = mortal(rig, random)
    await crash(rig, seat, () => {})
    await rig.settle()
    const task = random.pick(holdings(rig.seats.map(({ worker }) => worker))[rig.seats.indexOf(seat)]!)
    const damage = random.pick(Object.values(DAMAGE))
    await crash(rig, seat, () => damage(join(seat.worker.stateDir, rig.job.application, '0', task)))
    await eventually(() => seat.worker.lines(/is damaged/).length > 0)
  },

  'freeze until replaced': async (rig, random) => freeze(rig, await working(rig, random)),

  'freeze inside a transaction': async (rig, random) => {
    const seat = await working(rig, random)
    const held = await seat.proxy.holdNextCommit(WITH_ROWS)
    await freeze(rig, seat)
    held.release()
  },

  'lost COMMIT reply': async (rig, random) =>
    (await working(rig, random)).proxy.dropNextCommitReply(WITH_ROWS),

  'one worker cut off from Postgres': async (rig, random) => {
    const { proxy } = random.pick(rig.seats)
    proxy.refuse()
    await absence(random)
    proxy.accept()
  },

  'table taken away': async (rig, random) => {
    // A worker that starts now would be refused, as it should be.
    await rig.settle()
    await rig.job.query('alter table folds rename to hidden')
    await absence(random)
    await rig.job.query('alter table hidden rename to folds')
  },

  'Postgres crash': async ({ postgres }, random) => {
    await postgres.kill()
    await absence(random)
    await postgres.start()
  },

  'broker restart': async ({ kafka }, random) => {
    const broker = kafka.nodes[0]!
    await (random.chance(0.5) ? broker.kill() : broker.stop())
    await broker.start()
  },

  'scale to one worker and back': async (rig, random) => {
    await rig.settle()
    const leaving = rig.seats.slice(1)
    assert.deepEqual(await Promise.all(leaving.map(({ worker }) => worker.stop())), [0, 0])
    await absence(random)
    for (const seat of leaving) rig.refill(seat)
  },
}
