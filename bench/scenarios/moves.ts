import { setTimeout as sleep } from 'node:timers/promises'
import type { Daemon } from '../../test/support/daemon.ts'
import { withAdmin } from '../../test/support/kafka-topic.ts'
import { now } from '../clock.ts'
import { STEADY_RATE, withLiveInput } from '../live-input.ts'
import { APPLICATION, startMillrace } from '../millrace-side.ts'
import type { Step } from '../observer.ts'
import type { Options } from '../options.ts'
import type { OrderWriter } from '../order-writer.ts'
import { fixed, printTable, progress, short } from '../report.ts'
import { PARTITIONS } from '../servers.ts'
import { SIDE_NAMES } from '../sides.ts'
import { prepareStreams, startStreams, streamsApplication } from '../streams-side.ts'
import type { Trial } from '../trial.ts'

/** Millrace's default, given to Kafka Streams too. */
const SESSION_TIMEOUT_MS = 8000
/** A move is over once every partition has been committing for this long since the group settled. */
const CALM_MS = 12_000
const LONGEST_CALM_GAP_MS = 2000

/** A side's consumer group, and how to start a member of it on a named disk. */
interface Fleet {
  group: string
  start(disk: string): Daemon | Promise<Daemon>
}

/** The longest that any partition goes without a commit, as workers come and go under steady traffic. */
export async function moves(options: Options): Promise<void> {
  for (const keys of options.keys ?? [2_000_000]) {
    const rows = new Map<string, Record<string, string>>()
    for (const side of options.sides) {
      progress(`Building state of ${short(keys)} keys on ${SIDE_NAMES[side]}`)
      const stalls = await withLiveInput(options, { keys }, async (trial, writer) =>
        stallsOf(trial, writer, side === 'streams' ? await streamsFleet(trial) : millraceFleet(trial)),
      )
      for (const [event, ms] of stalls) {
        rows.set(event, { '': event, ...rows.get(event), [`${SIDE_NAMES[side]}, s`]: fixed(ms / 1000, 2) })
      }
    }
    const load = `${short(keys)} keys, ${short(STEADY_RATE)} records a second`
    printTable(`Longest stall of a partition: ${load}. Results equal the recount.`, [...rows.values()])
  }
}

function millraceFleet(trial: Trial): Fleet {
  return { group: APPLICATION, start: (disk) => startMillrace(trial, [], disk) }
}

/**
 * Static membership and transactional stores let a killed instance go on from its disk. Its sink is a
 * process of its own that no fault touches.
 */
async function streamsFleet(trial: Trial): Promise<Fleet> {
  await prepareStreams(trial)
  await startStreams(trial, { threads: 0, sinks: 1, store: 'rocksdb' })
  const start = (disk: string): Promise<Daemon> => {
    const config = {
      'consumer.session.timeout.ms': SESSION_TIMEOUT_MS,
      'consumer.heartbeat.interval.ms': 500,
      'main.consumer.group.instance.id': disk,
      'enable.transactional.statestores': true,
      'max.warmup.replicas': PARTITIONS,
      // The lowest that it allows. Warmed-up tasks move only at such a rebalance.
      'probing.rebalance.interval.ms': 60_000,
    }
    return startStreams(trial, { threads: 1, sinks: 0, store: 'rocksdb', disk, config })
  }
  return { group: streamsApplication(trial), start }
}

/** Whoever takes over a task here has never had it, so each takeover includes a full restore. */
async function stallsOf(trial: Trial, writer: OrderWriter, fleet: Fleet): Promise<Map<string, number>> {
  const { steps } = trial.observer
  const stalls = new Map<string, number>()
  const through = async <T>(event: string, members: number, act: () => T | Promise<T>): Promise<T> => {
    const from = now()
    const result = await act()
    await trial.until(() => isSettled(trial, fleet.group, members), 500)
    await sleep(CALM_MS)
    await trial.until(() => longestStall(steps, now() - CALM_MS, now()) < LONGEST_CALM_GAP_MS, 500)
    stalls.set(event, longestStall(steps, from, now()))
    progress(`${event}: ${fixed(stalls.get(event)!)} ms`)
    return result
  }

  const first = await fleet.start('first')
  await trial.reach(await writer.eachKey())
  await writer.paced(STEADY_RATE, async () => {
    await sleep(CALM_MS)
    await through('no change', 1, () => {})
    const second = await through('a worker is added', 2, () => fleet.start('second'))
    const restarted = await through('kill -9, restarted on its disk', 2, async () => {
      await second.kill()
      return fleet.start('second')
    })
    await through('SIGTERM', 1, () => first.stop())
    await through('another worker is added', 2, () => fleet.start('third'))
    await through('kill -9, no restart', 1, () => restarted.kill())
  })
  return stalls
}

/** Whether the group has that many members, each with its share of the partitions. */
function isSettled(trial: Trial, group: string, size: number): Promise<boolean> {
  return withAdmin(trial.servers.kafka.brokers, async (admin) => {
    const { members } = (await admin.describeGroups({ groups: [group] })).get(group)!
    const shares = [...members.values()].map(({ assignments }) => [...(assignments?.values() ?? [])])
    const counts = shares.map((topics) => topics.flatMap(({ partitions }) => partitions).length)
    return counts.length === size && counts.every((count) => count === PARTITIONS / size)
  })
}

/** The longest time between `from` and `to` in which some partition's position did not change. */
export function longestStall(steps: Step[], from: number, to: number): number {
  const movedAt = steps[0]!.positions.map(() => from)
  let longest = 0
  for (const [index, { at, positions }] of steps.entries()) {
    if (at < from || at > to) continue
    for (const [partition, position] of positions.entries()) {
      if (position === steps[index - 1]?.positions[partition]) continue
      longest = Math.max(longest, at - movedAt[partition]!)
      movedAt[partition] = at
    }
  }
  return Math.max(longest, to - Math.min(...movedAt))
}
