/** A cell that is not what its column holds. Its row is a dead letter. */
export class BadCell extends Error {}

/** A cell that can be read in two ways. Any other row may have the same, so the file stops there. */
export class Ambiguous extends Error {
  readonly option: 'decimal' | 'dateOrder' | 'timeZone'
  /** Values of the option that would settle it. */
  readonly choices: string[]

  constructor(what: string, option: Ambiguous['option'], choices: string[]) {
    super(what)
    this.option = option
    this.choices = choices
  }
}

/** What a schema asks of a cell. A `moment` is a date, with a time if the cell has one. */
export type Kind = 'text' | 'number' | 'integer' | 'boolean' | 'date' | 'date-time' | 'moment' | 'json'

/** What a schema says of one field. */
export interface Field {
  kind: Kind
  isRequired: boolean
  isNullable: boolean
  /** Whether a time may be written so, which says whether it may have an offset, or none. */
  takes?: ((time: string) => boolean) | undefined
}

/** What a schema asks of a row. */
export interface Shape {
  names: string[]
  /** `cells` are some of the column's own. */
  field(name: string, cells: string[]): Field
}
