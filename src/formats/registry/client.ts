import { MillraceError, Trouble } from '../../error.ts'
import { type Answer, ask, type RegistryOptions } from './connection.ts'

/** The registry's names for the kinds of schema. */
export type SchemaType = 'AVRO' | 'PROTOBUF' | 'JSON'

/** A schema that another one imports by `name`. */
export interface Reference {
  name: string
  subject: string
  version: number
}

/** A schema as the registry keeps it. */
export interface Registered {
  schema: string
  schemaType: string
  references: Reference[]
}

/** The text of a schema and of all that it imports, each after its own imports. */
export interface SchemaSource {
  text: string
  imports: { name: string; text: string }[]
}

const SCHEMA_NOT_FOUND = 40403
const MAX_IMPORTS = 256
const MAX_TOTAL_LENGTH = 4 * 1024 * 1024

/** The calls of Confluent's schema registry that formats need. Only an unknown id is a record's fault. */
export class RegistryClient {
  readonly #options: RegistryOptions

  constructor(options: RegistryOptions) {
    this.#options = options
  }

  async byId(id: number): Promise<Registered> {
    const answer = await ask(this.#options, `/schemas/ids/${id}`)
    if (answer.body.error_code === SCHEMA_NOT_FOUND) {
      throw new MillraceError(
        'UNKNOWN_SCHEMA_ID',
        `The schema registry has no schema ${id}. Check that the producer uses the same registry.`,
      )
    }
    return registered(answer, `give schema ${id}`)
  }

  /** The newest schema of a subject. */
  async latest(subject: string): Promise<Registered & { id: number }> {
    const answer = await ask(this.#options, `${pathOf(subject)}/versions/latest`)
    const what = `give the newest schema of ${subject}. Register one, or give the format a schema`
    return { ...registered(answer, what), id: idOf(answer, what) }
  }

  /** The id of a schema in a subject, to which it is added if `register`. */
  async idIn(subject: string, schema: Registered, register: boolean): Promise<number> {
    const answer = await ask(this.#options, `${pathOf(subject)}${register ? '/versions' : ''}`, schema)
    return idOf(answer, `${register ? 'register' : 'find'} the format's schema in ${subject}`)
  }

  /** Fetches what `schema` imports. */
  async sourceOf(schema: Registered): Promise<SchemaSource> {
    const imports: SchemaSource['imports'] = []
    const seen = new Set<string>()
    let length = schema.schema.length
    const visit = async ({ references }: Registered): Promise<void> => {
      for (const { name, subject, version } of references) {
        if (seen.has(name)) continue
        if (seen.add(name).size > MAX_IMPORTS) throw tooLarge(`more than ${MAX_IMPORTS} references`)
        const path = `${pathOf(subject)}/versions/${Number(version)}?deleted=true`
        const imported = registered(await ask(this.#options, path), `give version ${version} of ${subject}`)
        length += imported.schema.length
        if (length > MAX_TOTAL_LENGTH) throw tooLarge(`more than ${MAX_TOTAL_LENGTH} characters in all`)
        await visit(imported)
        imports.push({ name, text: imported.schema })
      }
    }
    await visit(schema)
    return { text: schema.schema, imports }
  }
}

function pathOf(subject: string): string {
  return `/subjects/${encodeURIComponent(subject)}`
}

function registered(answer: Answer, what: string): Registered {
  const { schema, schemaType, references } = answer.body
  if (typeof schema !== 'string') throw refused(answer, what)
  return {
    schema,
    schemaType: String(schemaType ?? 'AVRO'),
    references: Array.isArray(references) ? references : [],
  }
}

function idOf(answer: Answer, what: string): number {
  if (!Number.isInteger(answer.body.id)) throw refused(answer, what)
  return answer.body.id as number
}

function refused({ status, body }: Answer, what: string): Trouble {
  const said = typeof body.message === 'string' ? `: ${body.message.slice(0, 500)}` : ''
  return new Trouble('REGISTRY_REFUSED', `The schema registry did not ${what} (HTTP ${status}${said}).`)
}

function tooLarge(what: string): MillraceError {
  return new MillraceError('SCHEMA_UNUSABLE', `The schema has ${what}. Make it smaller.`)
}
