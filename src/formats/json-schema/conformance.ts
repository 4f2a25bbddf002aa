import { createRequire } from 'node:module'
import type { Ajv } from 'ajv'
import type { SchemaSource } from '../registry/client.ts'
import { Unencodable } from '../unencodable.ts'

const DRAFTS = new Map([
  ['draft-04', 'ajv-draft-04'],
  ['2019-09', 'ajv/dist/2019.js'],
  ['2020-12', 'ajv/dist/2020.js'],
])

/** A function that throws for JSON text that breaks the schema. Only writers need it, so Ajv is loaded here. */
export function conformance({ text, imports }: SchemaSource): (json: string) => void {
  const schema = JSON.parse(text)
  const [, library = 'ajv'] = [...DRAFTS].find(([draft]) => String(schema.$schema).includes(draft)) ?? []
  const Validator: typeof Ajv = createRequire(import.meta.url)(library).default
  const ajv = new Validator({
    strict: false,
    validateSchema: false,
    validateFormats: false,
    ownProperties: true,
    logger: false,
    // Without it, 0.07 is no multiple of 0.01.
    multipleOfPrecision: 6,
  })
  for (const imported of imports) ajv.addSchema(JSON.parse(imported.text), imported.name)
  const validate = ajv.compile(typeof schema === 'object' ? { ...schema, $async: false } : schema)
  return (json) => {
    if (validate(JSON.parse(json))) return
    const { instancePath, message } = validate.errors![0]!
    throw new Unencodable(`by its JSON Schema, ${instancePath.slice(0, 300) || 'it'} ${message}`)
  }
}
