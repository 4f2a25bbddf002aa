import type { Operator } from '../site.ts'

/** An operator from one stream to another that keeps its promise. */
const onStream =
  (add): Operator =>
  (site) => {
    const from = site.stream()!
    return { ...from, stream: add(from.stream) }
  }

export const filter = onStream((stream) => stream.filter((n) => n % 5 !== 0))
export const mapValues = onStream((stream) => stream.mapValues((n) => (n % 11 === 0 ? null : n + 1)))
export const flatMapValues = onStream((stream) => stream.flatMapValues((n) => [n, n + 7].slice(n % 3)))
export const selectKey = onStream((stream) => stream.selectKey((n) => `s${n % 6}`))
export const map = onStream((stream) => stream.map((n, key) => [`m${n % 4}`, n + key.length]))
export const flatMap = onStream((stream) =>
  stream.flatMap((n, key) => [
    [key, n],
    [`f${n % 3}`, n + 1],
  ]),
)

/** The whole unit is undone, with what the steps before it have done. */
export const throwing = onStream((stream) =>
  stream.peek((n) => {
    if (n % 13 === 0) throw new Error(`${n} is unlucky`)
  }),
)

export const split: Operator = (site) => {
  const from = site.stream()!
  return Object.values(from.stream.split({ even: (n) => n % 2 === 0 })).map((stream) => ({ ...from, stream }))
}

export const merge: Operator = (site) => {
  const [left, right] = [site.stream()!, site.stream()!]
  return { ...site.combined(left, right), stream: left.stream.merge(right.stream) }
}

export const repartition: Operator = (site) => {
  const from = site.stream()!
  return { ...site.repartitioned(from), stream: from.stream.repartition(site.name) }
}
