import type { SinkStep } from '../../dsl/sinks.ts'
import { CatalogChanged } from '../../engine/ports/ledger.ts'
import { fingerprintSql, readTable, type Table } from '../catalog.ts'
import type { Pipeline } from '../pipeline.ts'
import type { Sql } from '../sql.ts'
import { checkTable } from './table-check.ts'
import { TableSink } from './table-sink.ts'

/** Opens sinks from the catalog. While a table stays the same, tasks share its sink, and so its statements. */
export class Sinks {
  readonly #sql: Sql
  readonly #byOid = new Map<number, TableSink>()
  /** Tasks that open at the same moment share one reading. */
  readonly #reading = new Map<string, Promise<Table>>()

  constructor(sql: Sql) {
    this.#sql = sql
  }

  async open(steps: SinkStep[]): Promise<Map<SinkStep, TableSink>> {
    const tables = new Map<SinkStep, Table>()
    for (const step of steps) tables.set(step, await this.#read(step.table))
    const sinks = new Map<SinkStep, TableSink>()
    for (const [oid, sharing] of Map.groupBy(steps, (step) => tables.get(step)!.oid)) {
      const table = tables.get(sharing[0]!)!
      checkTable(table, sharing)
      let sink = this.#byOid.get(oid)
      if (sink === undefined || describe(sink.table) !== describe(table)) sink = new TableSink(table)
      this.#byOid.set(oid, sink)
      for (const step of sharing) sinks.set(step, sink)
    }
    return sinks
  }

  #read(name: string): Promise<Table> {
    const reading =
      this.#reading.get(name) ?? readTable(this.#sql, name).finally(() => this.#reading.delete(name))
    this.#reading.set(name, reading)
    return reading
  }
}

function describe({ name, fingerprint, uniqueKeys, parents }: Table): string {
  return JSON.stringify([name, fingerprint, uniqueKeys, parents])
}

/**
 * Fails the commit if the table's columns are not those that its rows were checked against. It is sent after
 * the rows, whose lock keeps the table from changing until the commit.
 */
export function sendCatalogCheck(pipeline: Pipeline, { name, fingerprint }: Table): void {
  const text = `select ${fingerprintSql('to_regclass($1)')} as fingerprint`
  const check = ([found]: { fingerprint: string }[]): void => {
    if (found?.fingerprint !== fingerprint)
      throw new CatalogChanged('TABLE_CHANGED', `table ${name} has changed`)
  }
  pipeline.send({ text, parameters: [name] }, { check })
}

/** Parents first, and otherwise by oid, so that every worker locks tables in one order. */
export function inWriteOrder(sinks: TableSink[]): TableSink[] {
  const byOid = sinks.toSorted((a, b) => a.table.oid - b.table.oid)
  const seen = new Set<TableSink>()
  const withParents = (sink: TableSink): TableSink[] => {
    if (seen.has(sink)) return []
    seen.add(sink)
    return [...byOid.filter(({ table }) => sink.table.parents.includes(table.oid)).flatMap(withParents), sink]
  }
  return byOid.flatMap(withParents)
}
