import type { StandardSchemaV1 } from '@standard-schema/spec'
import type { Kind, Shape } from './cell.ts'
import { converterOf, type Spelling } from './column.ts'

const CELLS_TRIED = 20
const KINDS: Kind[] = ['moment', 'date-time', 'number', 'boolean']
/** Between them these read any cell, and only the type of the result matters. */
const SPELLINGS: Spelling[] = [
  { decimal: '.', dateOrder: 'mdy' },
  { decimal: ',', dateOrder: 'dmy' },
  { dateOrder: 'mdy', timeZone: 'UTC' },
  { dateOrder: 'dmy', timeZone: 'UTC' },
]
/** For a column that is empty at the file's start. */
const SOME_CELLS = ['1', 'true', '2026-01-02', '2026-01-02T03:04:05Z']

/**
 * The shape of a schema that has no JSON Schema, found by asking it. Its fields are the properties that it looks
 * at, and a column's kind is the reading of its cells that the schema takes most often.
 */
export function probedShape(schema: StandardSchemaV1): Shape {
  const issuesOf = (row: object): readonly StandardSchemaV1.Issue[] | undefined => {
    try {
      const result = schema['~standard'].validate(row)
      // An asynchronous schema is reported where rows are checked.
      if ('then' in result) result.catch(() => {})
      return 'then' in result ? [] : (result.issues ?? [])
    } catch {
      return undefined
    }
  }
  const takes = (name: string, row: object): boolean =>
    issuesOf(row)?.every(
      ({ path: [first] = [] }) => (typeof first === 'object' ? first.key : first) !== name,
    ) ?? false

  const names = new Set<string>()
  const note = (target: object, name: string | symbol): unknown => {
    if (typeof name === 'string' && name !== 'then' && !(name in target)) names.add(name)
    return Reflect.get(target, name)
  }
  issuesOf(new Proxy({}, { get: note, has: (target, name) => note(target, name) !== undefined }))

  return {
    names: [...names],
    field(name, cells) {
      const tried = cells.length > 0 ? cells.slice(0, CELLS_TRIED) : SOME_CELLS
      const fits = (value: unknown): boolean => takes(name, { [name]: value })
      const asText = tried.filter(fits).length
      const counts = KINDS.map((kind) => tried.filter((cell) => readings(kind, cell).some(fits)).length)
      const most = Math.max(...counts)
      const kind = KINDS[counts.indexOf(most)]!
      // A schema that parses text itself would guess at 03/04/2026 or 1.234, so it is given what is meant.
      const parses = most > 0 && !fits('x'.repeat(tried[0]!.length))
      return {
        kind: most > asText || (most === asText && parses) ? kind : 'text',
        // One that takes this is `new Date`, which would read a time with no offset in the machine's zone.
        takes: fits('2 January 2026') ? undefined : fits,
        isRequired: !takes(name, {}),
        // A schema that coerces takes null too, and makes a zero of it.
        isNullable: fits(null) && (kind === 'boolean' ? !fits([]) : !fits(false)),
      }
    },
  }
}

function readings(kind: Kind, cell: string): unknown[] {
  return SPELLINGS.flatMap((spelling) => {
    try {
      const convert = converterOf({ kind, isRequired: true, isNullable: false }, spelling)
      return [JSON.parse(convert(Buffer.from(cell).toString('latin1'))!)]
    } catch {
      return []
    }
  })
}
