import { lookupOf } from '../../../src/dsl/joins/lookup.ts'
import { placeOf } from '../../../src/dsl/place.ts'
import type { Operator, Site, StreamNode, TableNode } from '../site.ts'

const pair = (left, right) => (31 * (left ?? 7) + (right ?? 11)) % 1_000_003

/** A table that keeps its rows, which is made if there is none. */
function tableFor(site: Site, side: string, suits = (_) => true): TableNode {
  const keepsRows = ({ table }) => {
    try {
      return Boolean(lookupOf(placeOf(table), { type: 'join', name: side, joiner: pair }))
    } catch {
      return false
    }
  }
  const from = ordered(site)
  const made = () => ({ ...site.gathered(from), table: from.stream.toTable(`${site.name}-${side}`) })
  return site.table((node) => keepsRows(node) && suits(node)) ?? made()
}

const isOrdered = ({ isExact, isDirect }) => isExact && isDirect
const ordered = (site: Site): StreamNode => site.stream((node) => isOrdered(site.gathered(node)))!

export const streamsJoined: Operator = (site) => {
  const [left, right] = [ordered(site), ordered(site)]
  const type = site.random.pick(['join', 'leftJoin', 'outerJoin'] as const)
  const options = { within: { before: '500ms', after: '1s' }, grace: '2s' } as const
  return { ...site.combined(left, right), stream: left.stream[type](site.name, right.stream, pair, options) }
}

/** Whatever the order in which records arrive, each pair meets once and the others stay unmatched. */
export const streamsJoinedByNewKey: Operator = (site) => {
  const side = () => site.stream()!.stream.selectKey((n) => `g${n % 41}`)
  const stream = side().outerJoin(site.name, side(), pair, { within: '500ms', grace: '2m' })
  return { isExact: false, isDirect: false, stream }
}

export const streamWithTable: Operator = (site) => {
  const [left, right] = [ordered(site), tableFor(site, 'rows', isOrdered)]
  return { ...site.combined(left, right), stream: left.stream.leftJoin(site.name, right.table, pair) }
}

export const streamWithHistory: Operator = (site) => {
  const [left, right] = [ordered(site), ordered(site)]
  const history = `${5000 + placeOf(left.stream).traits.delayMs}ms` as const
  const rows = right.stream.toTable(`${site.name}-rows`, { history })
  const options = site.random.pick([{}, { grace: '2s' } as const])
  return { ...site.combined(left, right), stream: left.stream.join(site.name, rows, pair, options) }
}

export const tablesJoined: Operator = (site) => {
  const [left, right] = [tableFor(site, 'left'), tableFor(site, 'right')]
  const type = site.random.pick(['join', 'leftJoin', 'outerJoin'] as const)
  return { ...site.combined(left, right), table: left.table[type](site.name, right.table, pair) }
}

export const foreignKey: Operator = (site) => {
  const [left, right] = [tableFor(site, 'left'), tableFor(site, 'right')]
  const type = site.random.pick(['join', 'leftJoin'] as const)
  const table = left.table[type](site.name, right.table, pair, {
    on: (n) => (n % 9 === 0 ? null : `k${n % 4}`),
  })
  return { isExact: false, isDirect: false, table }
}
