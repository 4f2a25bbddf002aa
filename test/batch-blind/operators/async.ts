import { folding, type Operator } from '../site.ts'

/** Calls end out of order, some fail at first, and some are refused. */
async function service(n: number, _key: string, { attempt }): Promise<number> {
  for (let turns = n % 7; turns > 0; turns--) await null
  if (n % 11 === 0) throw Object.assign(new Error('refused'), { status: 422 })
  if (n % 5 === 0 && attempt === 1) throw Object.assign(new Error('busy'), { status: 503 })
  return n + 1
}

/** Only each key's sequence is fixed, which the fold shows. */
export const mapAsync: Operator = (site) => {
  const from = site.stream()!
  const limits = { concurrency: site.random.pick([1, 3, 64]), maxPerKey: site.random.pick([2, 1000]) }
  const stream = from.stream.mapAsync(site.name, service, limits)
  const table = stream.groupByKey().aggregate(`${site.name}-fold`, () => 0, folding(site.gathered(from)))
  return [
    { isExact: false, isDirect: false, table },
    { isExact: false, isDirect: false, stream },
  ]
}

export const orderedAsync: Operator = (site) => {
  const options = { orderBy: (n) => n % 3, maxPending: site.random.pick([3, 1000]) }
  return {
    isExact: false,
    isDirect: false,
    stream: site.stream()!.stream.mapAsync(site.name, service, options),
  }
}
