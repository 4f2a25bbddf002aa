import type { StandardSchemaV1 } from '@standard-schema/spec'
import { MillraceError, messageOf, Trouble } from '../../error.ts'
import type { ConnectSchema } from '../connect-schema.ts'
import type { Encode, EncodingTarget, Format } from '../format.ts'
import { requireKnownOptions } from '../format-options.ts'
import { NULL_PAYLOAD } from '../nullable.ts'
import { checker } from '../validate.ts'
import { type Reference, type Registered, RegistryClient } from './client.ts'
import type { RegistryOptions } from './connection.ts'
import type { CompiledSchema, Dialect } from './dialect.ts'
import { Lookups } from './lookups.ts'

/** What every registry format takes. All but `registry` matter only for writing. */
export interface RegistryFormatOptions {
  registry?: RegistryOptions
  /** The schema to write with. Without it, the subject's newest schema at the first record is used. */
  schema?: string | object
  /** The registered schemas that `schema` imports. */
  references?: Reference[]
  /** Whether `schema` is added to the subject, which is the default, or has to be there already. */
  register?: boolean
  /** `<topic>-key` or `<topic>-value` unless given. */
  subject?: string
}

/** A format in Confluent's wire format. */
export interface RegistryFormat<T> extends Format<T> {
  encoder(target: EncodingTarget): Encode<T>
  /** For `debezium`, which reads the types of columns from it. */
  connectSchemaOf(bytes: Buffer, start: number, end: number): ConnectSchema | undefined
}

/** The two ways to call a registry format's function. */
export interface RegistryFormatFunction<Options> {
  /** Values are taken to be a `T` without a check. */
  <T = unknown>(validator?: undefined, options?: Options): RegistryFormat<T>
  /** Decoded values are checked by any Standard Schema validator. */
  <Schema extends StandardSchemaV1>(
    validator: Schema,
    options?: Options,
  ): RegistryFormat<StandardSchemaV1.InferOutput<Schema>>
}

/** A zero byte, and the schema's id in four. */
const HEADER = 5

/** The format of a schema language. */
export function registryFormat(
  dialect: Dialect,
  validator: StandardSchemaV1 | undefined,
  options: RegistryFormatOptions = {},
): RegistryFormat<unknown> {
  const { name } = dialect
  requireKnownOptions(options, ['registry', 'schema', 'references', 'register', 'subject'], name)
  requireKnownOptions(options.registry ?? {}, ['url', 'username', 'password', 'token', 'timeoutMs'], name)
  const check = checker(validator, name)
  const client = new RegistryClient(options.registry ?? {})

  async function compile(
    schema: Registered,
    what: string,
  ): Promise<{ schema: CompiledSchema; size: number }> {
    if (schema.schemaType !== dialect.type) {
      const message = `${what} is of type ${schema.schemaType}, which ${name}() does not take. Use that type's format.`
      throw new MillraceError('WRONG_SCHEMA_TYPE', message)
    }
    const source = await client.sourceOf(schema)
    const size = source.imports.reduce((sum, { text }) => sum + text.length, source.text.length)
    try {
      return { schema: dialect.compile(source), size }
    } catch (error) {
      throw new MillraceError('SCHEMA_UNUSABLE', `${what} cannot be used: ${messageOf(error).slice(0, 300)}`)
    }
  }

  async function writerOf(subject: string): Promise<{ write: Encode<unknown>; size: number }> {
    const { schema: given, references = [], register = true } = options
    const text = typeof given === 'object' ? JSON.stringify(given) : given
    const registered: Registered & { id?: number } =
      text === undefined
        ? await client.latest(subject)
        : { schema: text, schemaType: dialect.type, references }
    const { schema, size } = await compile(registered, `The schema for ${subject}`)
    const header = Buffer.alloc(HEADER)
    header.writeInt32BE(registered.id ?? (await client.idIn(subject, registered, register)), 1)
    return { write: schema.writer(header), size }
  }

  const readers = new Lookups(async (id: number) => compile(await client.byId(id), `Schema ${id}`))
  const writers = new Lookups((subject: string) => writerOf(subject).catch(throwAsTrouble))
  let last: { id: number; schema: CompiledSchema } | undefined

  function schemaOf(bytes: Buffer, start: number, end: number): CompiledSchema {
    if (end - start < HEADER || bytes[start] !== 0) throw notWireFormat(name, end - start)
    const id = bytes.readInt32BE(start + 1)
    if (last?.id !== id) last = { id, schema: readers.get(id).schema }
    return last.schema
  }

  return {
    name,
    nullable: false,
    decode(bytes, start, end) {
      const value = schemaOf(bytes, start, end).read(bytes, start + HEADER, end)
      if (value !== null) return check(value)
      const message = `The payload spells null, which is not a tombstone. Use nullable(${name}(…)) to accept it.`
      throw new MillraceError(NULL_PAYLOAD, message)
    },
    connectSchemaOf: (bytes, start, end) => schemaOf(bytes, start, end).connect,
    encoder({ topic, part }) {
      let write: Encode<unknown> | undefined
      return (value) => {
        write ??= writers.get(options.subject ?? `${topic}-${part}`).write
        return write(value)
      }
    },
  }
}

/** No record is to blame for the schema that output is written with. */
function throwAsTrouble(error: unknown): never {
  throw new Trouble(error instanceof MillraceError ? error.code : 'SCHEMA_UNUSABLE', messageOf(error))
}

function notWireFormat(name: string, length: number): MillraceError {
  const cause = length < HEADER ? `has only ${length} bytes` : 'does not start with a zero byte'
  return new MillraceError(
    'NOT_WIRE_FORMAT',
    `The payload ${cause}, so it is not in the registry's wire format, which ${name}() reads. Check the producer's serializer.`,
  )
}
