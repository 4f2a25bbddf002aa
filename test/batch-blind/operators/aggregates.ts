import { folding, type Operator } from '../site.ts'

export const count: Operator = (site) => {
  const from = site.stream()!
  return { ...site.gathered(from), table: from.stream.groupByKey().count(site.name) }
}

export const reduce: Operator = (site) => {
  const from = site.stream()!
  const promised = site.repartitioned(from)
  const grouped = from.stream.groupBy(`${site.name}-by`, (n) => `g${n % 5}`)
  return { ...promised, table: grouped.reduce(site.name, folding(promised)) }
}

/** Its totals are large enough to push one another out of a small cache, and at times it deletes one. */
export const aggregate: Operator = (site) => {
  const from = site.stream()!
  const promised = site.gathered(from)
  const fold = folding(promised)
  const add = ({ sum }, n) =>
    promised.isExact && n % 17 === 0 ? null : { sum: fold(sum, n), ballast: 'x'.repeat(n) }
  const totals = from.stream.groupByKey().aggregate(site.name, () => ({ sum: 0 }), add)
  return { ...promised, table: totals.mapValues(({ sum }) => sum) }
}

export const cogroup: Operator = (site) => {
  const [left, right] = [site.stream()!, site.stream()!]
  const promised = site.combined(site.gathered(left), site.gathered(right))
  const fold = folding(promised)
  const groups = site.t.cogroup({ left: left.stream.groupByKey(), right: right.stream.groupByKey() })
  const adders = { left: fold, right: (total, n) => fold(total, 2 * n) }
  return { ...promised, table: groups.aggregate(site.name, () => 0, adders) }
}
