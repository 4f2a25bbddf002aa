import { isDecimal } from '../../formats/decimal.ts'
import { json } from '../../formats/json.ts'
import { Malformed } from './malformed.ts'
import type { Row } from './row.ts'

const FIELDS_SHOWN = 20

/** How a key is written: as the field's text, or as JSON for a topic whose keys are read as JSON. */
export type KeyForm = 'text' | 'json'

/** Takes each record's key from one of its fields. */
export class KeyPicker {
  readonly #field: string
  readonly #write: (value: unknown) => string | undefined
  readonly #format = json<Record<string, unknown>>()
  #found = false
  #firstMiss: { line: number; fields: string[] } | undefined

  constructor(field: string, form: KeyForm) {
    this.#field = field
    this.#write = form === 'json' ? jsonOf : textOf
  }

  /** The field as UTF-8 text, or `null` if the record has nothing there that can be a key. */
  pick(row: Row): Buffer | null {
    const { line } = row
    const record = this.#parse(row)
    const key = record && Object.hasOwn(record, this.#field) ? this.#write(record[this.#field]) : undefined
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

  #parse({ bytes, start, end }: Row): Record<string, unknown> | undefined {
    try {
      const value = this.#format.decode(bytes, start, end)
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

function jsonOf(value: unknown): string | undefined {
  return value === null ? undefined : JSON.stringify(value, exactNumbers)
}

// A Decimal has been through its `toJSON` by now, so the field is read again.
function exactNumbers(this: Record<string, unknown>, name: string): unknown {
  const value = this[name]
  return typeof value === 'bigint' || isDecimal(value) ? JSON.rawJSON(String(value)) : value
}
