import type { CustomStep, SinkStep, TableStep } from '../../dsl/sinks.ts'
import { CatalogChanged } from '../../engine/ports/ledger.ts'
import { fingerprintSql, readTable, type Table } from '../catalog.ts'
import type { Pipeline } from '../pipeline.ts'
import type { Sql } from '../sql.ts'
import { CustomSink } from './custom-sink.ts'
import type { PostgresSink } from './postgres-sink.ts'
import { checkTable } from './table-check.ts'
import { TableSink } from './table-sink.ts'

/** Opens sinks from the catalog. While a table stays the same, tasks share its sink, and so its statements. */
export class Sinks {
  readonly #sql: Sql
  readonly #application: string
  readonly #byOid = new Map<number, TableSink>()
  readonly #custom = new Map<CustomStep, CustomSink>()
  /** Tasks that open at the same moment share one reading. */
  readonly #reading = new Map<string, Promise<Table>>()

  constructor(sql: Sql, application: string) {
    this.#application = application
    this.#sql = sql
  }

  async open(steps: SinkStep[]): Promise<Map<SinkStep, PostgresSink>> {
    const sinks = new Map<SinkStep, PostgresSink>()
    const tables = new Map<TableStep, Table>()
    for (const step of steps) {
      if (step.kind === 'sink') sinks.set(step, this.#customSink(step))
      else tables.set(step, await this.#read(step.table))
    }
    for (const [oid, sharing] of Map.groupBy(tables.keys(), (step) => tables.get(step)!.oid)) {
      const table = tables.get(sharing[0]!)!
      let sink = this.#byOid.get(oid)
      const all = sink?.steps.union(new Set(sharing)) ?? new Set(sharing)
      checkTable(table, [...all])
      if (sink === undefined || describe(sink.table) !== describe(table))
        sink = new TableSink(table, sharing[0]!)
      sink.steps = all
      this.#byOid.set(oid, sink)
      for (const step of sharing) sinks.set(step, sink)
      await sink.rejectedKeys?.load(this.#sql, this.#application)
    }
    return sinks
  }

  #customSink(step: CustomStep): CustomSink {
    const sink = this.#custom.get(step) ?? new CustomSink(step)
    this.#custom.set(step, sink)
    return sink
  }

  #read(name: string): Promise<Table> {
    const reading =
      this.#reading.get(name) ?? readTable(this.#sql, name).finally(() => this.#reading.delete(name))
    this.#reading.set(name, reading)
    return reading
  }
}

function describe({ name, fingerprint, uniqueKeys, parents, takesCopy, filledByTrigger }: Table): string {
  return JSON.stringify([name, fingerprint, uniqueKeys, parents, takesCopy, filledByTrigger])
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
  pipeline.send({ text, parameters: [name], keepsPlan: true }, { check })
}
