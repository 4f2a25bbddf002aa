import { isDecimal } from '../../formats/decimal.ts'
import { json } from '../../formats/json.ts'
import { Malformed, type Piece } from './splitter.ts'

const FIELDS_SHOWN = 20

/** Takes each record's key from one of its fields. */
export class KeyPicker {
  readonly #field: string
  readonly #format = json<Record<string, unknown>>()
  #found = false
  #firstMiss: { line: number; fields: string[] } | undefined

  constructor(field: string) {
    this.#field = field
  }

  /** The field as UTF-8 text, or `null` if the record has no string, number or boolean there. */
  pick({ bytes, line }: Piece): Buffer | null {
    const record = this.#parse(bytes)
    const key = record && Object.hasOwn(record, this.#field) ? textOf(record[this.#field]) : undefined
    if (key !== undefined) {
      this.#found = true
      return Buffer.from(key)
    }
    if (!this.#firstMiss?.fields.length && (record || !this.#firstMiss)) {
      this.#firstMiss = { line, fields: Object.keys(record ?? {}).slice(0, FIELDS_SHOWN) }
    }
    return null
  }

  /** Throws if there were records and none had a key. */
  finish(): void {
    if (this.#found || !this.#firstMiss) return
    const { line, fields } = this.#firstMiss
    const names = fields.map((name) => JSON.stringify(name)).join(', ')
    throw new Malformed(
      line,
      `no record has a string or a number in the key field ${JSON.stringify(this.#field)}. ` +
        (names ? `This record has the fields ${names}` : 'This record is not a JSON object with fields'),
    )
  }

  #parse(bytes: Buffer): Record<string, unknown> | undefined {
    try {
      const value = this.#format.decode(bytes, 0, bytes.length)
      return typeof value === 'object' ? value : undefined
    } catch {
      // The topology's own format meets the same bytes, and gives the dead letter its reason.
      return undefined
    }
  }
}

function textOf(value: unknown): string | undefined {
  if (typeof value === 'string') return value.isWellFormed() ? value : undefined
  return typeof value !== 'object' || isDecimal(value) ? String(value) : undefined
}
