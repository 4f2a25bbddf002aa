import type { Cluster } from './cluster.ts'
import type { Scenario } from './scenario.ts'
import { timeOf } from './workload/input.ts'
import { type Baton, secondKeyOf, WINDOW_MS } from './workload/relay.ts'

const nameOf = ({ key, start }): string => `the window of ${key} from ${start}`

/** Where event time stands in the last stage at the end of a run. */
export function timeReached({ turnsIdle, inputs }: Scenario): number {
  return turnsIdle ? Infinity : Math.min(...inputs.map(({ probe }) => timeOf(probe.next - 1)))
}

/**
 * How the relay's windows differ from its output, if they do. Each baton is in its window's one final or is late,
 * and none is late unless a partition has been idle.
 */
export function windowDifference(
  { database, scenario, world }: Cluster,
  batons: Baton[],
): string | undefined {
  const writes = database.journal.flat().flatMap((update) => update.writes)
  const [finals, late] = ['finals', 'late'].map((name) =>
    Map.groupBy(
      writes.filter(({ table }) => table === name).map(({ columns }) => JSON.parse(columns!)),
      nameOf,
    ),
  )
  const placed = batons.map((baton) => ({
    key: secondKeyOf(baton),
    start: baton.time! - (baton.time! % WINDOW_MS),
  }))
  const wanted = Map.groupBy(placed, nameOf)
  const closedUpTo = timeReached(scenario)
  if (late.size > 0 && !scenario.turnsIdle) return `a record is late for ${[...late.keys()][0]}`
  if (late.size > 0) world.tally.set('record late after idle input', 1)
  for (const name of new Set([...wanted.keys(), ...finals.keys(), ...late.keys()])) {
    const [records = [], own = [], missed = []] = [wanted, finals, late].map((rows) => rows.get(name))
    if (own.length > 1) return `${name} has ${own.length} finals`
    const isOpen = records.length > 0 && records[0].start + WINDOW_MS > closedUpTo
    if (isOpen && own.length > 0) return `${name} has closed ahead of the slowest partition`
    const counted = (own[0]?.count ?? 0) + missed.length
    if (!isOpen && counted !== records.length)
      return `${name} accounts for ${counted} of ${records.length} records`
  }
  return undefined
}
