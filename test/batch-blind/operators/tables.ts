import type { Operator } from '../site.ts'

export const toTable: Operator = (site) => {
  const from = site.stream((node) => site.gathered(node).isExact)!
  return { ...site.gathered(from), table: from.stream.toTable(site.name) }
}

export const timeToLive: Operator = (site) => {
  const from = site.stream((node) => site.gathered(node).isDirect && node.isExact)!
  return { ...site.gathered(from), table: from.stream.toTable(site.name, { ttl: '5s' }) }
}

export const dedupe: Operator = (site) => {
  const from = site.stream((node) => site.gathered(node).isDirect && node.isExact)!
  return { ...from, stream: from.stream.dedupe(site.name, { id: (n) => String(n % 4), keep: '8s' }) }
}

export const filterTable: Operator = (site) => {
  const from = site.table()
  return from && { ...from, table: from.table.filter((n) => n % 3 !== 0).mapValues((n) => n + 1) }
}

export const toStream: Operator = (site) => {
  const from = site.table(({ isExact }) => isExact)
  return from && { isExact: true, isDirect: from.isDirect, stream: from.table.toStream() }
}

/** A group that has no rows is deleted. Else it would show that a row had passed through it. */
export const regroup: Operator = (site) => {
  const from = site.table()
  if (from === undefined) return undefined
  const change =
    (sign) =>
    ({ rows, sum }, n) =>
      rows + sign === 0 ? null : { rows: rows + sign, sum: sum + sign * n }
  const groups = from.table.groupBy(`${site.name}-by`, (n) => `r${n % 3}`)
  const sums = groups.aggregate(site.name, () => ({ rows: 0, sum: 0 }), change(1), change(-1))
  return { ...site.repartitioned(from), table: sums.mapValues(({ sum }) => sum) }
}
