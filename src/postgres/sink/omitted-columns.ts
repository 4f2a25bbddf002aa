// A replayed row that a newer version has overtaken is stale. But if that version left a column out, as Debezium
// does with a large value, the replayed row may have the only copy of it. So it must not go in silence.
import type { Table } from '../catalog.ts'
import type { Column } from '../column.ts'
import type { Pipeline } from '../pipeline.ts'
import { quoteName, quoteText } from '../quote.ts'

const RECORD = `insert into millrace.omitted_columns select $1, json_array_elements_text($2) order by 2
  on conflict do nothing`

/** The columns that some row for a versioned table has left out, as `millrace.omitted_columns` keeps them. */
export class OmittedColumns {
  readonly #table: Table
  /** Those that every row so far has named. */
  readonly #named: Set<Column>
  readonly #unrecorded = new Set<string>()

  constructor(table: Table) {
    this.#table = table
    this.#named = new Set(table.columns.values())
  }

  /** For each set of columns that rows are written with. */
  note(columns: Column[]): void {
    for (const column of this.#named) {
      if (columns.includes(column)) continue
      this.#named.delete(column)
      this.#unrecorded.add(column.name)
    }
  }

  /** For the end of each commit. Only a statement that adds nothing shows that an earlier one has committed. */
  record(pipeline: Pipeline): void {
    if (this.#unrecorded.size === 0) return
    const names = [...this.#unrecorded]
    const check = (_: unknown, added: number): void => {
      if (added === 0) for (const name of names) this.#unrecorded.delete(name)
    }
    pipeline.send({ text: RECORD, parameters: [this.#table.name, JSON.stringify(names)] }, { check })
  }

  /** SQL for the names of those among `columns` in which the rows `given` and `stored` differ. */
  differing(columns: Column[]): string {
    const names = columns.map((column, index) => {
      const [stored, given] = [`stored.${quoteName(column.name)}`, `given.c${index}`].map(column.cast, column)
      return `case when (${stored})::text is distinct from (${given})::text then ${quoteText(column.name)} end`
    })
    return `array(select name from millrace.omitted_columns
      where target = ${quoteText(this.#table.name)} and name = any (array[${names.join(', ')}]) order by 1)`
  }
}
