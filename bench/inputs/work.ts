import type { Job } from '../job.ts'
import { TOTALS } from '../jobs/totals.ts'
import { tableResult } from '../table-result.ts'
import { WIDE_FIELDS } from './payloads.ts'

/** All that was written for one key: `values`, over and over. */
export interface History {
  values: Record<string, unknown>[]
  orders: number
  cents: number
  /** The offset after its last record. */
  position: number
}

/** A job, and the cells after the key that its table must end on. */
export interface Work {
  job: Job
  cells(history: History): unknown[]
}

const RECENT = 20

/** `name` is that of its topology in `topologies.ts`, and of its class in `java/inputs/Inputs.java`. */
function work(name: string, columns: string, cells: Work['cells'], position = 'cents'): Work {
  const result = tableResult({
    name: 'results',
    columns: `customer_id text primary key, ${columns}`,
    positions: `select customer_id, ${position} from results where customer_id = any($1)`,
  })
  const module = 'bench/inputs/topologies.ts'
  return { job: { title: name, module, env: { WORK: name }, javaClass: `Inputs$${name}`, result }, cells }
}

function totalsAnd(name: string, type: string, detail: (history: History) => unknown): Work {
  const columns = `orders bigint, cents bigint, detail ${type}`
  return work(name, columns, (history) => [...totals.cells(history), detail(history)])
}

export const totals: Work = { job: TOTALS, cells: ({ orders, cents }) => [orders, cents] }

export const sums: Work = work('Sums', 'orders bigint, cents bigint', totals.cells)

export const lines: Work = work('Lines', 'orders bigint, cents bigint', totals.cells)

export const amounts: Work = work(
  'Amounts',
  'amount numeric(18, 2)',
  ({ cents }) => [(cents / 100).toFixed(2)],
  'amount * 100',
)

export const names: Work = totalsAnd('Names', 'text', ({ values }) => values.at(-1)!.name)

export const notes: Work = totalsAnd('Notes', 'text', ({ values }) => `${values.at(-1)!.note}`.slice(-8))

export const recent: Work = totalsAnd('Recent', 'bigint', ({ values, orders }) => {
  const back = Array.from(
    { length: Math.min(RECENT, orders) },
    (_, i) => values.at(-1 - (i % values.length))!,
  )
  return Math.max(...back.map(({ cents }) => cents as number))
})

export const products: Work = totalsAnd('Products', 'bigint', ({ values, orders }) => {
  const counts = Array.from(Map.groupBy(values, ({ sku }) => sku).values(), ({ length }) => length)
  return Math.max(...counts) * (orders / values.length)
})

export const copies: Work = work(
  'Copies',
  `position bigint, ${WIDE_FIELDS.map((name) => `${name} ${name < 't' ? 'bigint' : 'text'}`)}`,
  ({ values, position }) => [position, ...Object.values(values.at(-1)!)],
  'position',
)
