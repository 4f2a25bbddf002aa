import type { Cluster } from './cluster.ts'
import { type Event, timeOf } from './workload/input.ts'
import { groupOf, isLeft, WITHIN_MS } from './workload/joins.ts'

/** Holds the tables that the joins have written against nested loops over all the input. */
export class JoinsCheck {
  readonly #cluster: Cluster

  constructor(cluster: Cluster) {
    this.#cluster = cluster
  }

  checkEnd(): void {
    const { inputs } = this.#cluster.scenario
    const records = inputs.flatMap(({ partition, appends, probe }) =>
      [...appends, probe].flatMap(({ records }) =>
        records.map(({ offset, key, value }) => ({
          key,
          value: value as Event,
          id: `${partition}@${offset}`,
          time: timeOf(offset),
        })),
      ),
    )
    const readable = records.filter(({ value }) => typeof value !== 'string')
    const events = readable.filter(({ value }) => value !== null)
    const keyed = events.filter(({ key }) => key !== null)
    const groups = Map.groupBy(events, ({ value }) => groupOf(value))

    const rows = [...Map.groupBy(keyed, ({ key }) => key)].map(([key, { length: count }]) => {
      const { id, value } = readable.findLast((record) => record.key === key)!
      const isGone = value === null || value.act === 'reset'
      return { count, ...(!isGone && { id, group: groups.get(groupOf(value))!.length }) }
    })
    this.#check('rows', rows)
    this.#check(
      'lookups',
      keyed.map(({ id, value }) => ({ id, row: value.act === 'reset' ? undefined : id })),
    )

    const closedBefore = Math.min(...inputs.map(({ probe }) => timeOf(probe.next - 1))) - WITHIN_MS
    const pairs = events.flatMap(({ id, value, time }) => {
      const partners = groups
        .get(groupOf(value))!
        .filter((other) => isLeft(other.value) !== isLeft(value) && Math.abs(other.time - time) <= WITHIN_MS)
      if (partners.length === 0) return time < closedBefore ? { [isLeft(value) ? 'left' : 'right']: id } : []
      return isLeft(value) ? partners.map((other) => ({ left: id, right: other.id })) : []
    })
    this.#check('pairs', pairs)
  }

  #check(name: string, rows: object[]): void {
    const all = this.#cluster.database.journal.flat().flatMap(({ writes }) => writes)
    const writes = all.filter(({ table }) => table === name)
    const found = [...new Map(writes.map(({ key, columns }, at) => [key ?? at, columns])).values()].sort()
    const wanted = rows.map((row) => JSON.stringify(row)).sort()
    for (let at = 0; at < Math.max(found.length, wanted.length); at++) {
      if (found[at] !== wanted[at])
        throw new Error(`results: ${name} has ${found[at]} where the model has ${wanted[at]}`)
    }
  }
}
