import { hopping, session, sliding, tumbling } from '../../../src/index.ts'
import { folding, type Operator, type Site } from '../site.ts'

/** Half of the time there is a repartition, behind which a task's time lags by an amount that depends on commits. */
function grouped(site: Site) {
  const from = site.stream()!
  if (site.random.chance(0.5)) return { ...site.gathered(from), grouped: from.stream.groupByKey() }
  return { ...site.repartitioned(from), grouped: from.stream.groupBy(`${site.name}-by`, (n) => `g${n % 3}`) }
}

const windowed =
  (windowsOf): Operator =>
  (site) => {
    const { grouped: records, isExact, isDirect } = grouped(site)
    const windows = windowsOf(isExact)
    const add = folding({ isExact, isDirect })
    const totals = records
      .windowedBy(windows)
      .aggregate(site.name, () => 0, add, ...(windows.kind === 'session' ? [add] : []))
    const made = (stream) => ({
      isExact,
      isDirect,
      stream: stream.selectKey((_, { key, start, end }) => `${key} ${start} ${end}`),
    })
    const late = made(totals.late())
    if (isExact && site.random.chance(0.5)) return [late, made(totals.toStream())]
    return [late, made(totals.finals().toStream())]
  }

export const tumblingWindows: Operator = windowed(() => tumbling('2s', { grace: '1s' }))
export const hoppingWindows: Operator = windowed(() => hopping('3s', { advance: '1s', grace: '2s' }))
export const slidingWindows: Operator = windowed(() => sliding('1s', { grace: '3s' }))

/** Beyond grace, whether a record is late depends on the records before it, so there the order must be fixed. */
export const sessionWindows: Operator = windowed((isExact) => session('1s', { grace: isExact ? '2s' : '2m' }))

export const suppress: Operator = (site) => {
  const from = site.table()
  // Behind a repartition only each key's own sequence is fixed.
  return (
    from && { ...from, isExact: from.isExact && from.isDirect, table: from.table.suppress(site.name, '2s') }
  )
}
